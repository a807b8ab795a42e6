"""The training texts as a sparse matrix, scaled as `NgramModel` will read them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from khichdi.linear.features import View
from khichdi.linear.inventory import grams_in, terms_in
from khichdi.linear.model import NgramModel
from khichdi.runtime.memory import release_memory
from khichdi.settings import Settings
from khichdi_kernels.svm import Matrix, column_totals

_MOST_WEIGHTS = 64_000_000  # features × classes
_MANY_GRAMS = 100_000
_TERMS_AT_ONCE = 2**16


class FeatureMatrix:
    """(texts, features): words and pairs, then n-grams, each weighted by the root of its IDF.

    `factored` holds it as texts by terms, and terms by features.
    """

    def __init__(self, texts: Sequence[str], settings: Settings, classes: int, by_sound: bool = False) -> None:
        self._view = View(settings.longest_gram, settings.text_rules, by_sound)
        term_keys, texts_by_term, words, is_word = terms_in(texts, self._view)
        release_memory()
        gram_keys, terms_by_feature, depths, prefixes = grams_in(words, is_word, self._view)
        release_memory()
        unscaled = {"row_scales": np.ones(len(texts)), "feature_scales": np.ones(terms_by_feature.shape[1], np.float32)}
        frequencies, _ = column_totals(Matrix.of_counts(texts_by_term, terms_by_feature, **unscaled))

        # Most pairs occur once. They would be a third of the model, and add nothing to its score.
        frequencies[: len(term_keys)] *= is_word | (frequencies[: len(term_keys)] > 1)
        is_kept = frequencies > 0
        most = min(settings.most_features, _MOST_WEIGHTS // classes)
        if is_kept.sum() > most:
            is_kept[np.argsort(-frequencies, kind="stable")[most:]] = False

        def idf(frequency: NDArray | int) -> NDArray:
            return (1 + np.log((1 + len(texts)) / (1 + frequency))).astype(np.float32)

        # A feature that is left out still takes its share of the text's length, as an unknown one will.
        squares = idf(np.where(is_kept, frequencies, 1))
        squares[: len(term_keys)] *= settings.word_weight**2
        term_squares = terms_by_feature @ squares

        self._scales = np.sqrt(squares[is_kept])
        self._lengths = np.sqrt(texts_by_term @ term_squares)
        self._texts_by_term = texts_by_term
        self._terms_by_feature = terms_by_feature[:, is_kept]
        del terms_by_feature
        self.factored = Matrix.of_counts(
            texts_by_term, self._terms_by_feature, row_scales=1 / self._lengths, feature_scales=self._scales
        )

        self._is_kept_term = is_kept[: len(term_keys)]
        # A known word's row holds all its n-grams. Among many, one that a single text had seldom helps a new word.
        prunes = len(gram_keys) > _MANY_GRAMS and self._view.switches.prunes_rare_grams
        is_stored = frequencies >= (2 if prunes else 1)
        is_stored[: len(term_keys)] = True
        self._is_stored = is_stored[is_kept]
        self._keys = np.concatenate([term_keys, gram_keys])[is_kept]
        self._squares = np.concatenate([term_squares, squares[len(term_keys) :]])[is_kept]
        self._absent_squares = idf(np.ones(2)) * [settings.word_weight**2, 1]
        # A prefix is at least as frequent as its n-gram, and was met first, so it is kept whenever that is.
        gram_rows = is_kept.cumsum()[len(term_keys) :] - 1
        self._prefixes = []  # by depth: the rows of the n-grams, and those of their longest prefixes
        for depth in range(1, depths.max(initial=0) + 1):
            is_this_deep = is_kept[len(term_keys) :] & (depths == depth)
            self._prefixes.append((gram_rows[is_this_deep], gram_rows[prefixes[is_this_deep]]))

    @cached_property
    def values(self) -> csr_array:
        """Multiplied out, which takes some kilobytes a text."""
        values = self._texts_by_term.astype(np.float32) @ self._terms_by_feature
        values.data *= self._scales[values.indices]
        values.data /= self._lengths.repeat(np.diff(values.indptr))
        return values

    def model(self, weights: NDArray[np.float32], bias: NDArray[np.float32]) -> NgramModel:
        """The model that gives `values @ weights + bias` on these texts. weights: (features, scores)."""
        table = np.column_stack([weights * self._scales[:, None], self._squares])
        kept_terms = np.flatnonzero(self._is_kept_term)
        for first in range(0, len(kept_terms), _TERMS_AT_ONCE):  # a term's sum reads no other term's row
            terms = kept_terms[first : first + _TERMS_AT_ONCE]
            table[first : first + len(terms), :-1] = (self._terms_by_feature[terms] @ table)[:, :-1]
        for grams, prefixes in self._prefixes:
            table[grams] += table[prefixes]
        absent = np.column_stack([np.zeros((2, len(bias))), self._absent_squares])
        return NgramModel(
            self._view, keys=self._keys[self._is_stored], table=table[self._is_stored], absent=absent, bias=bias
        )

    def strongest_words(self, weights: NDArray) -> NDArray:
        """(texts, scores): the most that one word of each text scores. weights: (features, scores)."""
        sizes = np.maximum(self._terms_by_feature.sum(1), 1)[:, None]
        by_term = self._terms_by_feature @ weights / np.sqrt(sizes)
        return np.maximum.reduceat(by_term[self._texts_by_term.indices], self._texts_by_term.indptr[:-1])
