"""A trained linear model.

A text's scores are the sum of the rows of its terms (words and word pairs), divided by the root of the sum of their
squared lengths. Both sums split by word, so the row of a word seen in training already holds all of its character
n-grams, and those of its sound key. Only a new word is taken apart. An n-gram's row holds its prefixes too, so
there one row serves for each place in the word: that of the longest known n-gram that starts there.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.features import View, second_keys, term_keys, terms_of
from khichdi.linear.grams import grams_of, known_grams
from khichdi.linear.index import ABSENT, Index
from khichdi.linear.sums import absent_words, padded, scores_of
from khichdi.storage.restoring import Arrays, Stored, restored
from khichdi.text.readings import KNOWN_AS_WRITTEN, KNOWN_BY_SOUND, as_meant
from khichdi.text.scanner import scan
from khichdi.text.words import Words, without_skipped

_SHORTEST_TELLING_KEY = 4  # a shorter one is too often shared by chance


class NgramModel:
    def __init__(self, view: View, *, keys: NDArray[np.uint64], table: NDArray, absent: NDArray, bias: NDArray) -> None:
        """table: (keys, scores + 1), a feature's scores and then its squared length.

        absent: (2, scores + 1), the same for an unknown term and n-gram, which score zero. bias: (scores,).
        """
        if table.shape != (len(keys), len(bias) + 1) or absent.shape != (2, len(bias) + 1) or view.longest_gram < 1:
            raise ValueError("the parts of the n-gram model do not fit each other")
        self.view = view
        self.text_rules = view.text_rules
        self.keys = keys
        # Stored in half precision; rounding now makes a loaded model score as this one does.
        self._table = padded(table.astype(np.float16, copy=False))
        self.absent = absent.astype(np.float32)
        self.bias = bias.astype(np.float32)
        self._index = Index(keys)

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, scores)"""
        tokens, offsets = without_skipped(texts, *self._read(texts))
        words = self.view.first(tokens)
        terms = terms_of(words, offsets)
        rows = self._index.find(terms.keys)
        new_words, new_offsets = absent_words(terms, rows)
        grams = known_grams(Words(words.characters, new_words), self.view, self._index)
        by_text = grams._replace(offsets=grams.offsets[new_offsets])
        return scores_of(self._table, self.absent[:, -1], self.bias, rows, terms.offsets, by_text)

    def knows(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """For each token, whether training had it, its sound key, or over half of its n-grams."""
        tokens, offsets = self._read(words)
        is_known = np.diff(offsets) > 0
        tokens = tokens.some(offsets[:-1][is_known])
        grams = grams_of(self.view.first(tokens), self.view)
        known_so_far = np.concatenate([[0], np.cumsum(self._index.find(grams.keys) != ABSENT)])
        has_most_grams = 2 * np.diff(known_so_far[grams.offsets]) > np.diff(grams.offsets)
        is_known[is_known] = (self._familiarity(tokens) > 0) | has_most_grams
        return is_known

    def texts_sounding_like(self, words: Words) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each word, about how many training texts held one with its sound key, and their share. From the IDF."""
        rows = self._index.find(second_keys(self.view.second(words)))
        idf = np.where(rows == ABSENT, np.inf, self._table[rows + 1, len(self.bias)])
        idf_of_one_text = self.absent[1, -1]
        counts = np.maximum(2 * np.exp(idf_of_one_text - idf) - 1, 0)
        return counts, np.exp(1 - idf)

    def stored(self) -> Stored:
        table = self._table[1:-1, : len(self.bias) + 1].astype(np.float16)
        return self.view._asdict(), {"keys": self.keys, "table": table, "absent": self.absent, "bias": self.bias}

    @classmethod
    def restore(cls, arrays: Arrays, **view: int) -> Self:
        return restored(cls, arrays, restored(View, view))

    def _read(self, texts: Sequence[str]) -> tuple[Words, NDArray[np.int64]]:
        """The tokens with their disguises undone, and each text's first token."""
        if not self.view.switches.has_readings:
            found = scan(texts, self.text_rules)
            return found.words, found.offsets
        return as_meant(texts, self.text_rules, self._familiarity)

    def _familiarity(self, tokens: Words) -> NDArray[np.int64]:
        """For each token: KNOWN_AS_WRITTEN if training had it, KNOWN_BY_SOUND if it had its sound key, or zero."""
        firsts = self.view.first(tokens)
        has_first = self._index.find(term_keys(firsts)) != ABSENT
        if self.view.by_sound:
            return np.where(has_first & _is_telling(firsts), KNOWN_BY_SOUND, 0)
        sounds = self.view.second(firsts)
        has_sound = (self._index.find(second_keys(sounds)) != ABSENT) & _is_telling(sounds)
        return np.where(has_first, KNOWN_AS_WRITTEN, np.where(has_sound, KNOWN_BY_SOUND, 0))


def _is_telling(sound_keys: Words) -> NDArray[np.bool_]:
    ends = np.append(sound_keys.starts[1:], len(sound_keys.characters)) - 1  # each is followed by a space
    return ends - sound_keys.starts >= _SHORTEST_TELLING_KEY
