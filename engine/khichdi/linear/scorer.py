"""A trained linear model.

A text's scores are the sum of the rows of its terms (words and word pairs), divided by the root of the sum of their
squared lengths. Both sums split by word, so the row of a word seen in training already holds all of its character
n-grams. Only a new word is taken apart.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.features import PAIR, grams_of, terms_of
from khichdi.linear.index import ABSENT, Index, sum_rows
from khichdi.storage.restoring import Arrays, Stored, restored
from khichdi.text.scanner import scan


class NgramScorer:
    def __init__(
        self,
        *,
        keys: NDArray[np.uint64],
        table: NDArray,
        absent: NDArray,
        bias: NDArray,
        longest_gram: int,
        text_rules: int,
    ) -> None:
        """table: (keys, scores + 1), a feature's scores and then its squared length.

        absent: (2, scores + 1), the same for an unknown term and an unknown n-gram. bias: (scores,).
        """
        if table.shape != (len(keys), len(bias) + 1) or absent.shape != (2, len(bias) + 1) or longest_gram < 1:
            raise ValueError("the parts of the n-gram model do not fit each other")
        self.keys, self.longest_gram, self.text_rules = keys, int(longest_gram), text_rules
        # Stored in half precision; rounding now makes a loaded model score as this one does.
        self.table = table.astype(np.float16, copy=False).astype(np.float32)
        self.absent, self.bias = absent.astype(np.float32), bias.astype(np.float32)
        self._index = Index(keys)

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, scores)"""
        found = scan(texts, self.text_rules)
        terms = terms_of(found)
        rows = self._index.find(terms.keys)
        new_words = np.flatnonzero((rows == ABSENT) & (terms.starts != PAIR))
        grams = grams_of(found, terms.starts[new_words], self.longest_gram)
        gram_offsets = grams.offsets[np.searchsorted(new_words, terms.offsets)]
        sums = sum_rows(self.table, rows, terms.offsets, self.absent[0])
        sums += sum_rows(self.table, self._index.find(grams.keys), gram_offsets, self.absent[1])
        return sums[:, :-1] / np.sqrt(sums[:, -1:]) + self.bias

    def knows(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """For each token, whether training had it, or over half of its n-grams."""
        found = scan(words, self.text_rules)
        terms = terms_of(found)
        firsts = terms.offsets[:-1]
        is_word = terms.starts[firsts] != PAIR
        grams = grams_of(found, terms.starts[firsts[is_word]], self.longest_gram)
        met = np.concatenate([[0], np.cumsum(self._index.find(grams.keys) != ABSENT)])
        is_known = is_word & (self._index.find(terms.keys[firsts]) != ABSENT)
        is_known[is_word] |= 2 * np.diff(met[grams.offsets]) > np.diff(grams.offsets)
        return is_known

    def to(self, device: str) -> None:
        """It runs on a CPU, whatever is asked."""

    def stored(self) -> Stored:
        arrays: Arrays = {
            "keys": self.keys,
            "table": self.table.astype(np.float16),
            "absent": self.absent,
            "bias": self.bias,
        }
        return {"longest_gram": self.longest_gram, "text_rules": self.text_rules}, arrays

    @classmethod
    def restore(cls, arrays: Arrays, *, longest_gram: int, text_rules: int) -> Self:
        return restored(cls, arrays, longest_gram=longest_gram, text_rules=text_rules)
