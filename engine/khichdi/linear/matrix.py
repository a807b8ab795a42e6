"""The training texts as a sparse matrix, scaled as `NgramModel` will read them."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, hstack

from khichdi.linear.features import PAIR, View, terms_of
from khichdi.linear.grams import grams_of
from khichdi.linear.index import numbered
from khichdi.linear.model import NgramModel
from khichdi.settings import Settings
from khichdi.text.scanner import scan
from khichdi.text.words import Words

_MOST_WEIGHTS = 64_000_000  # features × classes
_MANY_GRAMS = 100_000
_ROWS_AT_ONCE, _ENTRIES_AT_ONCE = 256, 2**16


class FeatureMatrix:
    """`values` is (texts, features): words and pairs, then n-grams, each weighted by the root of its IDF."""

    def __init__(self, texts: Sequence[str], settings: Settings, classes: int, by_sound: bool = False) -> None:
        self._view = View(settings.longest_gram, settings.text_rules, by_sound)
        term_keys, texts_by_term, words, is_word = _terms(texts, self._view)
        gram_keys, terms_by_gram, depths, prefixes = _grams(words, is_word, self._view)
        terms_by_feature = hstack([eye_array(len(term_keys), dtype=np.float32, format="csr"), terms_by_gram], "csr")
        del words, terms_by_gram  # the largest arrays are still to come
        # Most pairs occur once. They would be a third of the model, and add nothing to its score.
        is_counted = np.ones(terms_by_feature.shape[1], np.bool_)
        is_counted[: len(term_keys)] = is_word | (np.bincount(texts_by_term.indices) > 1)
        terms_by_counted = terms_by_feature[:, is_counted]
        counts = texts_by_term @ terms_by_counted

        frequencies = np.zeros(len(is_counted), np.int64)
        frequencies[is_counted] = column_sums(counts, np.ones_like)
        is_kept = frequencies > 0
        most = min(settings.most_features, _MOST_WEIGHTS // classes)
        keeps_all = counts.shape[1] <= most
        if not keeps_all:
            is_kept[np.argsort(-frequencies, kind="stable")[most:]] = False

        def idf(frequency: NDArray | int) -> NDArray:
            return (1 + np.log((1 + len(texts)) / (1 + frequency))).astype(np.float32)

        # A feature that is left out still takes its share of the text's length, as an unknown one will.
        squares = idf(np.where(is_kept, frequencies, 1))
        squares[: len(term_keys)] *= settings.word_weight**2
        term_squares = terms_by_feature @ squares

        self._scales = np.sqrt(squares[is_kept])
        self.values = counts if keeps_all else counts[:, is_kept[is_counted]]
        _scale(self.values, self._scales, np.sqrt(texts_by_term @ term_squares))

        self._texts_by_term = texts_by_term
        self._is_kept_term = is_kept[: len(term_keys)]
        # A known word's row holds all its n-grams. Among many, one that a single text had seldom helps a new word.
        prunes = len(gram_keys) > _MANY_GRAMS and self._view.switches.prunes_rare_grams
        is_stored = frequencies >= (2 if prunes else 1)
        is_stored[: len(term_keys)] = True
        self._is_stored = is_stored[is_kept]
        self._keys = np.concatenate([term_keys, gram_keys])[is_kept]
        self._squares = np.concatenate([term_squares, squares[len(term_keys) :]])[is_kept]
        self._absent_squares = idf(np.ones(2)) * [settings.word_weight**2, 1]
        self._terms_by_feature = terms_by_counted if keeps_all else terms_by_feature[:, is_kept]
        # A prefix is at least as frequent as its n-gram, and was met first, so it is kept whenever that is.
        gram_rows = is_kept.cumsum()[len(term_keys) :] - 1
        self._prefixes = []  # by depth: the rows of the n-grams, and those of their longest prefixes
        for depth in range(1, depths.max(initial=0) + 1):
            is_this_deep = is_kept[len(term_keys) :] & (depths == depth)
            self._prefixes.append((gram_rows[is_this_deep], gram_rows[prefixes[is_this_deep]]))

    def model(self, weights: NDArray[np.float32], bias: NDArray[np.float32]) -> NgramModel:
        """The model that gives `values @ weights + bias` on these texts. weights: (features, scores)."""
        table = np.column_stack([weights * self._scales[:, None], self._squares])
        table[: self._is_kept_term.sum(), :-1] = self._terms_by_feature[self._is_kept_term] @ table[:, :-1]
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


def _terms(texts: Sequence[str], view: View) -> tuple[NDArray[np.uint64], csr_array, Words, NDArray[np.bool_]]:
    """The distinct terms' keys; (texts, terms); the distinct words; and for each term whether it is a word."""
    found = scan(texts, view.text_rules)
    words = view.first(found.words)
    terms = terms_of(words, found.offsets)
    numbers, firsts = numbered(terms.keys)
    starts = terms.starts[firsts]
    is_word = starts != PAIR
    texts_by_term = _ones(numbers, terms.offsets, width=len(firsts))
    return terms.keys[firsts], texts_by_term, Words(words.characters, starts[is_word]), is_word


def _grams(words: Words, is_word: NDArray[np.bool_], view: View) -> tuple[NDArray, csr_array, NDArray, NDArray]:
    """The distinct n-grams' keys; (terms, n-grams); and each n-gram's depth, and the number of its longest prefix."""
    grams = grams_of(words, view)
    numbers, firsts = numbered(grams.keys)
    offsets = grams.offsets[np.concatenate([[0], is_word.cumsum()])]
    terms_by_gram = _ones(numbers, offsets, width=len(firsts))
    return grams.keys[firsts], terms_by_gram, grams.depths[firsts], numbers[firsts - 1]


def column_sums(matrix: csr_array, of_entries: Callable[[NDArray], NDArray]) -> NDArray[np.float32]:
    """Of a function of the entries, of which no whole copy is made."""
    sums = np.zeros(matrix.shape[1], np.float32)
    for first in range(0, matrix.nnz, _ENTRIES_AT_ONCE):
        entries = slice(first, first + _ENTRIES_AT_ONCE)
        np.add.at(sums, matrix.indices[entries], of_entries(matrix.data[entries]))
    return sums


def _scale(values: csr_array, by_column: NDArray, lengths: NDArray) -> None:
    """In place, and a few rows at a time: NumPy's working arrays for all would be twice the matrix's size."""
    for first in range(0, len(lengths), _ROWS_AT_ONCE):
        offsets = values.indptr[first : first + _ROWS_AT_ONCE + 1]
        entries = slice(offsets[0], offsets[-1])
        values.data[entries] *= by_column.take(values.indices[entries])
        values.data[entries] /= lengths[first : first + _ROWS_AT_ONCE].repeat(np.diff(offsets))


def _ones(columns: NDArray, offsets: NDArray, width: int) -> csr_array:
    parts = np.ones(len(columns), np.float32), columns.astype(np.int32, copy=False), offsets.astype(np.int32)
    return csr_array(parts, shape=(len(offsets) - 1, width))
