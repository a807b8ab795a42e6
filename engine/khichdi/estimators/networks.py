"""The neural member of a blend: a compact transformer on subwords for each fold, with their scores averaged."""

import math
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from khichdi.console import note
from khichdi.data.examples import Examples
from khichdi.embeddings.skipgram import SkipGram
from khichdi.estimators.settings import NetworkSettings
from khichdi.models.embedders import WordEmbedder
from khichdi.models.encoders import EncoderSpec, build_encoder
from khichdi.models.heads import Head, TaskHeads
from khichdi.models.network import Network
from khichdi.models.packed import Encoded
from khichdi.text.scanner import Kind
from khichdi.text.subwords import shared_grams
from khichdi.text.tokens import tokenize_all
from khichdi.training.loop import Plan, seeded, train

_WINDOW = 128
_HEAD_SIZE = 32
_BATCH_SIZE = 32
_LEAST_STEPS = 100
_GRAM_SIZES, _GRAM_GAIN = (2, 3, 4), 10.0
_MOST_WORDS, _MOST_GRAMS = 60_000, 100_000
_SKIP_GRAM_WORDS = 10_000_000  # over all epochs; a large text gets fewer epochs


@dataclass(eq=False)
class NetworkBag:
    KIND: ClassVar[str] = "networks"

    networks: list[Network[TaskHeads]]  # all with one vocabulary

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, classes of all tasks)"""
        sequences = self.networks[0].embedder.encode(_tokens(texts))
        return np.mean([_scores(network, sequences) for network in self.networks], axis=0)

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        first, embedder = self.networks[0], self.networks[0].embedder
        description = {
            "kind": self.KIND,
            "count": len(self.networks),
            "encoder": asdict(first.encoder.spec),
            "window": first.window,
            "heads": [{"labels": head.labels, "pooling": head.pooling} for head in first.head],
            "embedder": {"gram_gain": embedder.gram_gain, "words": embedder.words, "grams": embedder.grams},
        }
        return description, {
            name: weight.half().numpy() for name, weight in nn.ModuleList(self.networks).state_dict().items()
        }

    @classmethod
    def restore(cls, description: dict[str, Any], arrays: dict[str, NDArray]) -> Self:
        spec = EncoderSpec(**description["encoder"])
        with seeded(0):  # loading must not move the caller's random numbers
            networks = [
                Network(
                    embedder=WordEmbedder(dim=spec.dim, **description["embedder"]),
                    encoder=build_encoder(spec),
                    head=TaskHeads(Head(dim=spec.dim, **head) for head in description["heads"]),
                    window=description["window"],
                )
                for _ in range(description["count"])
            ]
        nn.ModuleList(networks).load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return cls(networks)


def train_networks(
    examples: Examples,
    unlabelled: Sequence[str],
    folds: NDArray[np.int64],
    settings: NetworkSettings,
    *,
    seed: int,
    device: str,
    verbose: bool,
) -> tuple[NetworkBag, NDArray[np.float32]]:
    """The bag, and (rows, classes of all tasks): each row's scores from the network that left its fold out."""
    sentences = _tokens(examples.texts)
    with seeded(seed):
        embedder = _pretrained_embedder(sentences + _tokens(unlabelled), settings.dim, seed, verbose)
    sequences = embedder.encode(sentences)
    held_out = np.zeros((len(sequences), sum(len(task.labels) for task in examples.tasks)), np.float32)

    def train_without(fold: int) -> Network[TaskHeads]:
        rows = np.flatnonzero(folds != fold)
        own_seed = int(np.random.default_rng([seed, fold]).integers(2**32))
        with seeded(own_seed):
            network = _new_network(deepcopy(embedder), examples, settings).to(device)
        train(
            network,
            lambda batch: network.loss([sequences[row] for row in rows[batch]], examples.targets[rows[batch]]),
            rows=len(rows),
            plan=_plan(len(rows), settings),
            seed=own_seed,
            title=f"Network {fold + 1} of {folds.max() + 1}," if verbose else None,
        )
        held_out[folds == fold] = _scores(network, [sequences[row] for row in np.flatnonzero(folds == fold)])
        # Stored in half precision; rounding now makes a loaded model score as this one does.
        return network.cpu().half().float()

    return NetworkBag([train_without(fold) for fold in range(folds.max() + 1)]), held_out


def _pretrained_embedder(sentences: Sequence[Sequence[str]], dim: int, seed: int, verbose: bool) -> WordEmbedder:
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


def _new_network(embedder: WordEmbedder, examples: Examples, settings: NetworkSettings) -> Network[TaskHeads]:
    dim = settings.dim
    spec = EncoderSpec(kind="transformer", dim=dim, heads=dim // _HEAD_SIZE, hidden=2 * dim, dropout=0.3)
    heads = TaskHeads(Head(dim=dim, labels=task.labels, pooling="max") for task in examples.tasks)
    return Network(embedder=embedder, encoder=build_encoder(spec), head=heads, dropout=settings.dropout, window=_WINDOW)


def _plan(rows: int, settings: NetworkSettings) -> Plan:
    for_few_rows = min(_LEAST_STEPS // math.ceil(rows / _BATCH_SIZE), 20)
    return Plan(
        epochs=max(settings.epochs, for_few_rows),
        batch_size=_BATCH_SIZE,
        rate=settings.rate,
        embedding_rate=settings.embedding_rate,
        weight_decay=0.01,
    )


def _tokens(texts: Sequence[str]) -> list[list[str]]:
    return list(tokenize_all(texts, set(Kind)))


def _scores(network: Network[TaskHeads], sequences: Sequence[Encoded]) -> NDArray[np.float32]:
    return network.head.scores(network.logits(sequences)).numpy()
