"""GloVe word vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from khichdi.errors import InputError
from khichdi.runtime.console import progress
from khichdi.vectors.corpus import Corpus
from khichdi.vectors.limits import check_limits
from khichdi.vectors.word_vectors import WordVectors
from khichdi_kernels.glove import PAIR, glove_pass

_FULL_COUNT = 10  # from which a pair has its full weight. The paper's 100 is for billions of words
_WEIGHT_POWER = 0.75


@dataclass(kw_only=True, eq=False)
class GloVe:
    """Learns vectors whose products give the log of how often two words stand near. After `fit`, see `vectors`.

    With one thread, the same seed gives the same vectors.
    """

    dim: int = 300
    window: int = 5
    epochs: int = 20
    min_count: int = 1
    threads: int = 2
    rate: float = 0.1
    seed: int = 0
    verbose: bool = False
    vectors: WordVectors = field(init=False, repr=False)

    def fit(self, sentences: Iterable[Sequence[str]]) -> Self:
        """Train on sentences, each a list of words."""
        check_limits(self)
        corpus = Corpus.build(sentences, self.min_count)
        size = len(corpus.vocabulary)
        random = np.random.default_rng(self.seed)
        counts = corpus.cooccurrences(self.window).tocoo()
        weights = np.minimum(counts.data / _FULL_COUNT, 1) ** _WEIGHT_POWER
        records = np.rec.fromarrays([counts.row, size + counts.col, np.log(counts.data), weights], dtype=PAIR)
        pairs = np.asarray(records[random.permutation(len(records))], PAIR)
        # The words' rows, then their rows as contexts.
        table = (random.random((2 * size, self.dim + 1), np.float32) - 0.5) / self.dim
        squares = np.ones_like(table)
        for _ in progress(range(self.epochs), "GloVe", shown=self.verbose):
            glove_pass(table, squares, pairs, rate=self.rate, threads=self.threads)
        if not np.isfinite(table).all():
            raise InputError(f"training diverged at rate {self.rate}: lower the rate")
        self.vectors = WordVectors(corpus.vocabulary, table[:size, :-1] + table[size:, :-1])
        return self
