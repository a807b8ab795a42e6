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

from khichdi.linear.features import View, passage_terms, second_keys, term_keys, whole_texts
from khichdi.linear.grams import grams_of, known_grams
from khichdi.linear.index import ABSENT, Index
from khichdi.linear.sums import Weights, new_words, padded, scores_of
from khichdi.storage.restoring import Arrays, Stored, restored
from khichdi.text.excerpts import Excerpted
from khichdi.text.readings import KNOWN_AS_WRITTEN, KNOWN_BY_SOUND, with_best_readings, with_readings
from khichdi.text.scanner import scan
from khichdi.text.words import SPACE, Batch, Words

_SHORTEST_TELLING_KEY = 4  # a shorter one is too often shared by chance
_NO_EXCERPTS = np.empty((0, 2), np.int64)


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
        self._weights = Weights(self._table.ravel(), self._table.shape[1], self.bias, *self.absent[:, -1])

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, scores)"""
        if not isinstance(texts, Excerpted) or texts.text_rules != self.text_rules:
            return self._scores(Batch.of(texts), _NO_EXCERPTS)
        scores = self._scores(texts.whole, texts.tokens)
        to_read_again = len(texts.whole) + (~texts.reads_alike).nonzero()[0]
        if len(to_read_again):
            scores[to_read_again] = self.scores(texts.some(to_read_again))
        return scores

    def knows(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """For each token, whether training had it, its sound key, or over half of its n-grams."""
        tokens, offsets, _ = self._read(Batch.of(words))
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

    def _scores(self, batch: Batch, excerpts: NDArray[np.int64]) -> NDArray[np.float32]:
        """Of the texts, and then of these runs of their tokens, (excerpts, 2). Each token is looked up once for all."""
        tokens, offsets, places = self._read(batch)
        passages = np.concatenate([whole_texts(offsets), places[excerpts]])
        words = self.view.first(tokens)
        terms = passage_terms(words, offsets, passages, self._index)
        rows = self._index.find(terms.keys)
        unknown, numbers = new_words(words, terms, rows)
        grams = known_grams(unknown, self.view, self._index)
        return scores_of(passages, terms, rows, numbers, grams, self._weights)

    def _read(self, batch: Batch) -> tuple[Words, NDArray[np.int64], NDArray[np.int64]]:
        """The tokens with their disguises undone, each text's first one, and where each token of the scan went.

        A text that the batch skips has none.
        """
        found = scan(batch, self.text_rules)
        if self.view.switches.has_readings:
            tokens, places = with_best_readings(*with_readings(batch, self.text_rules), self._familiarity)
        else:
            tokens, places = found.words, np.arange(len(found.starts))
        if batch.is_needed is not None:
            is_kept = batch.is_needed.repeat(np.diff(places[found.offsets]))
            tokens = tokens.some(is_kept)
            places = np.append(0, is_kept.cumsum())[places]
        return tokens, places[found.offsets], places

    def _familiarity(self, tokens: Words) -> NDArray[np.int64]:
        """For each token: KNOWN_AS_WRITTEN if training had it, KNOWN_BY_SOUND if it had its sound key, or zero."""
        firsts = self.view.first(tokens)
        has_first = self._index.find(term_keys(firsts)) != ABSENT
        if self.view.by_sound:
            return KNOWN_BY_SOUND * (has_first & _is_telling(firsts))
        sounds = self.view.second(firsts)
        has_sound = (self._index.find(second_keys(sounds)) != ABSENT) & _is_telling(sounds)
        return np.maximum(KNOWN_AS_WRITTEN * has_first, KNOWN_BY_SOUND * has_sound)


def _is_telling(sound_keys: Words) -> NDArray[np.bool_]:
    ends = (sound_keys.characters == SPACE).nonzero()[0]
    return ends - sound_keys.starts >= _SHORTEST_TELLING_KEY
