"""The training texts as a sparse matrix, scaled as `NgramModel` will read them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, hstack

from khichdi.ngrams.features import PAIR, grams_of, units_of
from khichdi.ngrams.model import NgramModel
from khichdi.text.scanner import scan


class FeatureMatrix:
    """`values` is (texts, features): words and pairs, then n-grams, each weighted by the root of its IDF."""

    def __init__(self, texts: Sequence[str], *, longest_gram: int, word_weight: float, most_features: int) -> None:
        found = scan(texts)
        units = units_of(found)
        unit_keys, firsts, unit_numbers = np.unique(units.keys, return_index=True, return_inverse=True)
        starts = units.starts[firsts]
        grams = grams_of(found, starts[starts != PAIR], longest_gram)
        gram_keys, gram_numbers = np.unique(grams.keys, return_inverse=True)
        gram_offsets = grams.offsets[np.concatenate([[0], np.cumsum(starts != PAIR)])]

        texts_by_unit = _ones(unit_numbers, units.offsets, len(unit_keys))
        units_by_gram = _ones(gram_numbers, gram_offsets, len(gram_keys))
        units_by_feature = hstack([eye_array(len(unit_keys), dtype=np.float32, format="csr"), units_by_gram], "csr")
        counts = texts_by_unit @ units_by_feature

        frequencies = np.zeros(counts.shape[1], np.int64)
        np.add.at(frequencies, counts.indices, 1)
        # Most pairs occur once. They would be a third of the model, and add nothing to its score.
        frequencies[: len(unit_keys)] *= (starts != PAIR) | (frequencies[: len(unit_keys)] > 1)
        is_kept = frequencies > 0
        is_kept[np.argsort(-frequencies, kind="stable")[most_features:]] = False

        def idf(frequency: NDArray | int) -> NDArray:
            return (1 + np.log((1 + len(texts)) / (1 + frequency))).astype(np.float32)

        # A feature that is left out still takes its share of the text's length, as an unknown one will.
        squares = idf(np.where(is_kept, frequencies, 1))
        squares[: len(unit_keys)] *= word_weight**2
        unit_squares = units_by_feature @ squares

        self._scales = np.sqrt(squares[is_kept])
        self.values = counts[:, is_kept]
        self.values.data *= self._scales[self.values.indices]
        self.values.data /= np.repeat(np.sqrt(texts_by_unit @ unit_squares), np.diff(self.values.indptr))

        self._texts_by_unit, self._is_kept_unit = texts_by_unit, is_kept[: len(unit_keys)]
        self._keys = np.concatenate([unit_keys, gram_keys])[is_kept]
        self._squares = np.concatenate([unit_squares, squares[len(unit_keys) :]])[is_kept]
        self._absent_squares = idf(np.ones(2)) * [word_weight**2, 1]
        self._units_by_feature = units_by_feature[:, is_kept]
        self._longest_gram = longest_gram

    def model(self, weights: NDArray[np.float32], bias: NDArray[np.float32]) -> NgramModel:
        """The model that gives `values @ weights + bias` on these texts. weights: (features, scores)."""
        table = np.column_stack([weights * self._scales[:, None], self._squares])
        table[: self._is_kept_unit.sum(), :-1] = self._units_by_feature[self._is_kept_unit] @ table[:, :-1]
        absent = np.column_stack([np.zeros((2, len(bias))), self._absent_squares])
        return NgramModel(keys=self._keys, table=table, absent=absent, bias=bias, longest_gram=self._longest_gram)

    def strongest_words(self, weights: NDArray) -> NDArray:
        """(texts, scores): the most that one word of each text scores. weights: (features, scores)."""
        sizes = np.maximum(self._units_by_feature.sum(1), 1)[:, None]
        by_unit = self._units_by_feature @ weights / np.sqrt(sizes)
        return np.maximum.reduceat(by_unit[self._texts_by_unit.indices], self._texts_by_unit.indptr[:-1])


def _ones(columns: NDArray, offsets: NDArray, width: int) -> csr_array:
    parts = np.ones(len(columns), np.float32), columns.astype(np.int32), offsets.astype(np.int32)
    return csr_array(parts, shape=(len(offsets) - 1, width))
