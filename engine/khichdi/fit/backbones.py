"""What networks start from: an encoder that is trained from scratch on the user's text, or a pretrained checkpoint."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import cast

import numpy as np
import torch

from khichdi.data.tasks import Task, heads_of, with_spans
from khichdi.neural.characters import CharacterEmbedder
from khichdi.neural.embedders import Embedder, WordEmbedder
from khichdi.neural.encoders import EncoderKind, EncoderSpec
from khichdi.neural.heads import HeadSpec, Pooling
from khichdi.neural.network import Network, build_networks
from khichdi.neural.packed import Encoded, PackedBatch
from khichdi.neural.pretrained.importing import load_pretrained
from khichdi.neural.registered import RegisteredEncoder, RegisteredSpec
from khichdi.neural.training.loop import Plan, seeded
from khichdi.runtime.console import note
from khichdi.runtime.devices import reuse_memory
from khichdi.settings import HEAD_SIZE, REGISTERED_ENCODERS, Settings
from khichdi.tagging.embedder import TaggedEmbedder, Tagging
from khichdi.text import switches_of
from khichdi.text.subwords import shared_grams, shared_sounds
from khichdi.vectors.skipgram import SkipGram

WINDOW = 128
_LEAST_STEPS = 100
_MOST_EPOCHS = 20
_LEAST_EPOCH_STEPS = 40
_MOST_TIMES_LARGER = 8
_MANY_ROWS = 20_000
_MANY_ROWS_EPOCHS = 3  # with so many, a fourth gains little
_SPREAD_SAMPLE = 20
_GRAM_SIZES = (2, 3, 4)
_GRAM_GAIN = 10.0
_MOST_WORDS = 60_000
_MOST_GRAMS = 100_000
_SKIP_GRAM_WORDS = 10_000_000  # over all epochs; a large text gets fewer epochs
_COMPACT_FILTERS = (16, 32, 64, 64, 32, 32, 16)
_FROM_SCRATCH = Plan(epochs=4, batch_size=32, rate=2e-3, embedding_rate=5e-3, weight_decay=0.01)
_FINE_TUNING = Plan(epochs=3, batch_size=32, rate=5e-5, embedding_rate=5e-5, weight_decay=0.01)
_Sentences = Sequence[Sequence[str]]


class Backbone(ABC):
    embedder: Embedder
    probe: float | None = None  # of a user's encoder: what it makes of noise
    _settings: Settings
    _window = WINDOW

    @abstractmethod
    def networks(self, tasks: Sequence[Task], sequences: Sequence[Encoded]) -> list[Network]:
        """New networks for these tasks, to train on these sequences: one with hard sharing, else one for each task."""

    def warnings(self, sentences: _Sentences, sequences: Sequence[Encoded]) -> Iterator[str]:
        return self.embedder.warnings(sentences)

    def add_tags(self, tagging: Tagging, sentences: _Sentences) -> None:
        with seeded(0), torch.no_grad():
            vectors = self.embedder(PackedBatch.of(self.embedder.encode([["a", "b"], *sentences[:_SPREAD_SAMPLE]])))
            dim = vectors.shape[1]
            spread = float(vectors.std()) or 1.0
            self.embedder = TaggedEmbedder(self.embedder, tagging, window=self._window, dim=dim, spread=spread)

    def _heads(self, tasks: Sequence[Task], pooling: Pooling, hidden: int = 0) -> list[list[HeadSpec]]:
        heads = [HeadSpec(head.labels, pooling, hidden) for head in heads_of(tasks)]
        return [heads] if self._settings.sharing == "hard" else [heads[span] for _, span in with_spans(tasks)]


class ScratchBackbone(Backbone):
    def __init__(self, settings: Settings, sentences: _Sentences, verbose: bool = False) -> None:
        """`sentences` are all that word vectors may learn from."""
        self._settings = settings
        with seeded(settings.seed):
            if settings.backbone == "characters":
                self.embedder = CharacterEmbedder(dim=settings.dim, filters=_COMPACT_FILTERS)
            else:
                self.embedder = _skip_gram_embedder(sentences, settings, verbose)
        self.embedder.text_rules = settings.text_rules

    def networks(self, tasks: Sequence[Task], sequences: Sequence[Encoded]) -> list[Network]:
        heads = self._heads(tasks, pooling="max")
        embedder = deepcopy(self.embedder)
        return build_networks(embedder, self._encoder(), heads, dropout=self._settings.dropout, window=WINDOW)

    def _encoder(self) -> EncoderSpec | RegisteredEncoder:
        name = self._settings.backbone or "compact"
        dim = self._settings.dim
        kind = "transformer" if name in ("compact", "characters") else cast(EncoderKind, name)
        return EncoderSpec(kind=kind, dim=dim, heads=dim // HEAD_SIZE, hidden=2 * dim, dropout=0.3)


class RegisteredBackbone(ScratchBackbone):
    """A user's encoder in place of ours."""

    def __init__(self, settings: Settings, sentences: _Sentences, verbose: bool = False) -> None:
        self._spec = RegisteredSpec(name=str(settings.backbone), dim=settings.dim)
        with seeded(0):  # first, so that a mistake in it shows before the word vectors are trained
            alone, padded = self._encoder().probe()
        self.probe = float(alone.sin().sum() + padded.cos().sum())  # a plain sum is zero after any layer norm
        self._reads_padding = not torch.allclose(alone, padded, atol=1e-3)
        super().__init__(settings, sentences, verbose)

    def warnings(self, sentences: _Sentences, sequences: Sequence[Encoded]) -> Iterator[str]:
        yield from super().warnings(sentences, sequences)
        if self._reads_padding:
            yield (
                f"The encoder {self._spec.name!r} reads the padding, so a text's scores depend on the texts beside it: "
                "use the mask"
            )

    def _encoder(self) -> RegisteredEncoder:
        return RegisteredEncoder(self._spec)


class PretrainedBackbone(Backbone):
    """It serves once: its first network takes the weights themselves, as a copy would cost their size."""

    def __init__(self, settings: Settings) -> None:
        reuse_memory()
        with seeded(0):
            parts = load_pretrained(str(settings.backbone))
        self.embedder = parts.embedder
        self.embedder.text_rules = settings.text_rules
        self._encoder = parts.encoder
        self._window = parts.window(WINDOW)
        self._settings = settings

    def networks(self, tasks: Sequence[Task], sequences: Sequence[Encoded]) -> list[Network]:
        self.embedder.prepare_for(sequences)
        heads = self._heads(tasks, pooling="none", hidden=128)
        return build_networks(self.embedder, self._encoder, heads, window=self._window)

    def warnings(self, sentences: _Sentences, sequences: Sequence[Encoded]) -> Iterator[str]:
        yield from super().warnings(sentences, sequences)
        long = sum(len(sequence.bag_sizes) > self._window for sequence in sequences)
        if long:
            yield f"Training cuts {long:,} of {len(sequences):,} texts to {self._window} pieces; prediction reads all"


def plan_for(rows: int, settings: Settings) -> Plan:
    """By default few rows get more epochs, and the embedding's rate follows the rate."""
    usual = _FINE_TUNING if settings.is_pretrained else _FROM_SCRATCH
    if not settings.backbone and not settings.batch_size and switches_of(settings.text_rules).scales_batches:
        usual = _for_preset(usual, rows)
    batch_size = settings.batch_size or usual.batch_size
    rate = settings.rate or usual.rate
    epochs_for_enough_steps = min(_LEAST_STEPS // math.ceil(rows / batch_size), _MOST_EPOCHS)
    epochs = settings.epochs or max(usual.epochs, epochs_for_enough_steps)
    embedding_rate = settings.embedding_rate or usual.embedding_rate * (rate / usual.rate)
    return replace(usual, epochs=epochs, batch_size=batch_size, rate=rate, embedding_rate=embedding_rate)


def open_backbone(settings: Settings, sentences: _Sentences, verbose: bool = False) -> Backbone:
    if settings.is_pretrained:
        return PretrainedBackbone(settings)
    if settings.backbone in REGISTERED_ENCODERS:
        return RegisteredBackbone(settings, sentences, verbose)
    return ScratchBackbone(settings, sentences, verbose)


def _for_preset(plan: Plan, rows: int) -> Plan:
    """Most of a small step's time is overhead. Adam's rates grow with the root of the batch size."""
    spare_steps = max(rows / plan.batch_size / _LEAST_EPOCH_STEPS, 1)
    times = min(2 ** int(math.log2(spare_steps)), _MOST_TIMES_LARGER)
    rate = plan.rate * math.sqrt(times)
    embedding_rate = plan.embedding_rate * math.sqrt(times)
    epochs = _MANY_ROWS_EPOCHS if rows >= _MANY_ROWS else plan.epochs
    return replace(plan, epochs=epochs, batch_size=plan.batch_size * times, rate=rate, embedding_rate=embedding_rate)


def _skip_gram_embedder(sentences: _Sentences, settings: Settings, verbose: bool) -> WordEmbedder:
    counts = Counter(chain.from_iterable(sentences))
    dim = settings.dim
    if not counts:
        return WordEmbedder(words=[], dim=dim)
    if verbose:
        note(f"Training word vectors on {counts.total():,} tokens")
    epochs = int(np.clip(_SKIP_GRAM_WORDS / counts.total(), 2, 20))
    # One thread, so that a seed repeats its model.
    vectors = SkipGram(dim=dim, epochs=epochs, threads=1, seed=settings.seed, verbose=verbose).fit(sentences).vectors
    # A word seen once gets no row, so training meets words as new as those that prediction will.
    words = [word for word in vectors.words[:_MOST_WORDS] if counts[word] > 1]
    grams = shared_grams(vectors.words, _GRAM_SIZES)[:_MOST_GRAMS]
    sounds = shared_sounds(vectors.words, settings.text_rules)[:_MOST_GRAMS]
    embedder = WordEmbedder(words=words, dim=dim, grams=grams, sounds=sounds, gram_gain=_GRAM_GAIN)
    if words:
        embedder.start_from(vectors.matrix[: len(words)])
    return embedder
