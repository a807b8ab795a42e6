"""The baseline skip-gram: a softmax over the whole vocabulary, trained with Adam.

The softmax depends on the centre word alone. So one row of a batch is a word with many of its
context words, which gives the same loss for a small part of the work of a softmax per pair.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.neural.packed import sent_to
from khichdi.neural.training.loop import Plan, seeded, train
from khichdi.neural.training.parallel import in_shares
from khichdi.vectors.corpus import Corpus

_CONTEXTS_PER_ROW = 128
_ROWS_PER_BATCH = 256
_NO_WORD = -1


def train_softmax(corpus: Corpus, settings: Any, *, rate: float, random: np.random.Generator, device: str) -> NDArray:
    """The (vocabulary, dim) input vectors. `settings` is the `SkipGram`."""
    centres, contexts = _group(*_pairs(corpus, settings, random))
    size = len(corpus.vocabulary)
    with seeded(settings.seed):
        embedder = nn.Embedding(size, settings.dim, sparse=True)
        output = nn.Linear(settings.dim, size)
        nn.init.normal_(embedder.weight, std=settings.dim**-0.5)

    def surprises(rows: Sequence[int]) -> Tensor:
        """(rows, 1): the sum over each row's context words."""
        wanted = sent_to(device, contexts[list(rows)])
        is_word = wanted != _NO_WORD
        log_chances = output(embedder(sent_to(device, centres[list(rows)]))).log_softmax(1)
        return -(log_chances.gather(1, wanted * is_word) * is_word).sum(1, keepdim=True)

    def batch_loss(rows: NDArray[np.int64]) -> Tensor:
        pairs = int((contexts[rows] != _NO_WORD).sum())
        return in_shares(surprises, rows.tolist(), tokens=lambda row: 1).sum() / pairs

    if len(centres):
        plan = Plan(epochs=settings.epochs, batch_size=_ROWS_PER_BATCH, rate=rate, embedding_rate=rate)
        model = nn.ModuleDict({"embedder": embedder, "output": output}).to(device)
        title = "skip-gram" if settings.verbose else None
        train(model, batch_loss, rows=len(centres), plan=plan, seed=settings.seed, title=title)
    return embedder.weight.numpy(force=True)


def _pairs(corpus: Corpus, settings: Any, random: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Every (centre, context) pair within the window after subsampling, in random order."""
    kept = random.random(len(corpus.words)) < corpus.keep_chances(settings.subsample)[corpus.words]
    sides = list(corpus.pairs(settings.window, kept))
    centres = [side for left, right in sides for side in (left, right)]
    contexts = [side for left, right in sides for side in (right, left)]
    order = random.permutation(sum(map(len, centres)))
    return np.concatenate(centres)[order], np.concatenate(contexts)[order]


def _group(centres: NDArray, contexts: NDArray) -> tuple[NDArray, NDArray]:
    """Pairs as rows: (rows,) centre words and (rows, _CONTEXTS_PER_ROW) of their contexts."""
    order = np.argsort(centres, kind="stable")
    centres, contexts = centres[order], contexts[order]
    columns = (np.arange(len(centres)) - np.searchsorted(centres, centres)) % _CONTEXTS_PER_ROW
    opens_row = columns == 0
    table = np.full((opens_row.sum(), _CONTEXTS_PER_ROW), _NO_WORD)
    table[opens_row.cumsum() - 1, columns] = contexts
    return centres[opens_row].astype(np.int64), table
