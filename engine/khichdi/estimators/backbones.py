"""What networks start from: the compact encoders on the user's own text, or a pretrained checkpoint."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import cast

import numpy as np
import torch

from khichdi.console import note
from khichdi.data.examples import Task
from khichdi.embeddings.skipgram import SkipGram
from khichdi.estimators.settings import NetworkSettings
from khichdi.models.characters import CharacterEmbedder
from khichdi.models.embedders import Embedder, WordEmbedder
from khichdi.models.encoders import EncoderKind, EncoderSpec, build_encoder
from khichdi.models.heads import Head, TaskHeads
from khichdi.models.network import Network, SummaryNetwork
from khichdi.models.packed import Encoded, PackedBatch
from khichdi.models.pretrained import load_pretrained
from khichdi.models.storage import copies
from khichdi.models.tagged import TaggedEmbedder, Tagging
from khichdi.text.subwords import shared_grams
from khichdi.training.loop import Plan, seeded
from khichdi.training.method import Method

WINDOW = 128
_LEAST_STEPS, _MOST_EPOCHS = 100, 20
_HEAD_SIZE = 32
_SPREAD_SAMPLE = 20
_GRAM_SIZES, _GRAM_GAIN = (2, 3, 4), 10.0
_MOST_WORDS, _MOST_GRAMS = 60_000, 100_000
_SKIP_GRAM_WORDS = 10_000_000  # over all epochs; a large text gets fewer epochs
_COMPACT_FILTERS = (16, 32, 64, 64, 32, 32, 16)
_FINE_TUNING = Plan(epochs=3, batch_size=32, rate=5e-5, embedding_rate=5e-5, weight_decay=0.01)
_Sentences = Sequence[Sequence[str]]


class Backbone(ABC):
    embedder: Embedder
    _plan: Plan
    _window = WINDOW

    @abstractmethod
    def networks(self, groups: Sequence[Sequence[Task]], sequences: Sequence[Encoded]) -> list[Network[TaskHeads]]:
        """A network for each group of tasks, to train on these sequences. All but their heads start equal."""

    def warnings(self, sentences: _Sentences, sequences: Sequence[Encoded]) -> Iterator[str]:
        return self.embedder.warnings(sentences)

    def add_tags(self, tagging: Tagging, sentences: _Sentences) -> None:
        with seeded(0), torch.no_grad():
            vectors = self.embedder(PackedBatch.of(self.embedder.encode([["a", "b"], *sentences[:_SPREAD_SAMPLE]])))
            dim, spread = vectors.shape[1], float(vectors.std()) or 1.0
            self.embedder = TaggedEmbedder(self.embedder, tagging, window=self._window, dim=dim, spread=spread)

    def plan(self, rows: int, method: Method) -> Plan:
        plan = replace(self._plan, batch_size=method.batch_size or self._plan.batch_size)
        for_few_rows = min(_LEAST_STEPS // math.ceil(rows / plan.batch_size), _MOST_EPOCHS)
        rate = method.rate or plan.rate
        epochs = method.epochs or max(plan.epochs, for_few_rows)
        return replace(plan, epochs=epochs, rate=rate, embedding_rate=plan.embedding_rate * (rate / plan.rate))


class FromScratch(Backbone):
    def __init__(self, name: str, sentences: _Sentences, settings: NetworkSettings, seed: int, verbose: bool) -> None:
        dim, kind = settings.dim, "transformer" if name in ("compact", "characters") else cast(EncoderKind, name)
        with seeded(seed):
            is_spelled = name == "characters"
            self.embedder = (
                CharacterEmbedder(dim=dim, filters=_COMPACT_FILTERS)
                if is_spelled
                else _skip_gram_embedder(sentences, dim, seed, verbose)
            )
        self._spec = EncoderSpec(kind=kind, dim=dim, heads=dim // _HEAD_SIZE, hidden=2 * dim, dropout=0.3)
        self._dropout = settings.dropout
        self._plan = Plan(
            epochs=settings.epochs,
            batch_size=32,
            rate=settings.rate,
            embedding_rate=settings.embedding_rate,
            weight_decay=0.01,
        )

    def networks(self, groups: Sequence[Sequence[Task]], sequences: Sequence[Encoded]) -> list[Network[TaskHeads]]:
        dim = self._spec.dim
        heads = [TaskHeads(Head(dim=dim, labels=task.labels, pooling="max") for task in group) for group in groups]
        _, *parts = copies((self.embedder, build_encoder(self._spec)), 1 + len(groups))
        return [
            Network(embedder=embedder, encoder=encoder, head=head, dropout=self._dropout, window=WINDOW)
            for (embedder, encoder), head in zip(parts, heads, strict=True)
        ]


class Checkpoint(Backbone):
    """It serves once: its first network takes the weights themselves, as a copy would cost their size."""

    def __init__(self, name: str) -> None:
        with seeded(0):
            self.embedder, self._encoder, positions = load_pretrained(name)
        self._window = min(WINDOW, positions or WINDOW) - sum(len(end.bag_sizes) for end in self.embedder.frame)
        self._plan = _FINE_TUNING

    def networks(self, groups: Sequence[Sequence[Task]], sequences: Sequence[Encoded]) -> list[Network[TaskHeads]]:
        self.embedder.prepare_for(sequences)
        dim = self._encoder.spec.dim
        return [
            SummaryNetwork(
                embedder=embedder,
                encoder=encoder,
                head=TaskHeads(Head(dim=dim, labels=task.labels, pooling="none", hidden=128) for task in group),
                window=self._window,
            )
            for (embedder, encoder), group in zip(
                copies((self.embedder, self._encoder), len(groups)), groups, strict=True
            )
        ]

    def warnings(self, sentences: _Sentences, sequences: Sequence[Encoded]) -> Iterator[str]:
        yield from super().warnings(sentences, sequences)
        if long := sum(len(sequence.bag_sizes) > self._window for sequence in sequences):
            yield f"Training cuts {long:,} of {len(sequences):,} texts to {self._window} pieces; prediction reads all"


def start_from(method: Method, sentences: _Sentences, settings: NetworkSettings, seed: int, verbose: bool) -> Backbone:
    """`sentences` are all that word vectors may learn from."""
    name = method.backbone or "compact"
    return Checkpoint(name) if method.is_pretrained else FromScratch(name, sentences, settings, seed, verbose)


def _skip_gram_embedder(sentences: _Sentences, dim: int, seed: int, verbose: bool) -> WordEmbedder:
    counts = Counter(chain.from_iterable(sentences))
    if not counts:
        return WordEmbedder(words=[], dim=dim)
    if verbose:
        note(f"Training word vectors on {counts.total():,} tokens")
    epochs = int(np.clip(_SKIP_GRAM_WORDS / counts.total(), 2, 20))
    # One thread, so that a seed repeats its model.
    vectors = SkipGram(dim=dim, epochs=epochs, threads=1, seed=seed, verbose=verbose).fit(sentences).vectors
    # A word seen once gets no row, so training meets words as new as those that prediction will.
    words = [word for word in vectors.words[:_MOST_WORDS] if counts[word] > 1]
    grams = shared_grams(vectors.words, _GRAM_SIZES)[:_MOST_GRAMS]
    embedder = WordEmbedder(words=words, dim=dim, grams=grams, gram_gain=_GRAM_GAIN)
    if words:
        embedder.start_from(vectors.matrix[: len(words)])
    return embedder
