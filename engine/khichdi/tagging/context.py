"""From what each word says alone to what it says in its comment, which has one language beside English."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ENGLISH = 0  # its place among the languages
_REACH = 3  # words to each side


class Context(NamedTuple):
    priors: NDArray[np.float32]  # (kinds of comment,)
    shares: NDArray[np.float32]  # (kinds of comment, languages): of the words in such a comment
    stickiness: float  # from 0 to 1: how firmly a word follows its neighbours into English or out of it

    def probabilities(self, likelihoods: NDArray[np.float32], comments: NDArray[np.int64]) -> NDArray[np.float32]:
        """(words, languages), from likelihoods of that shape and each word's comment number, in rising order."""
        opens = np.diff(comments, prepend=-1) > 0
        by_kind = likelihoods @ self.shares.T
        evidence = np.add.reduceat(np.log(by_kind), np.flatnonzero(opens)) + np.log(self.priors)
        kinds = np.exp(evidence - evidence.max(1, keepdims=True))
        kinds_by_word = kinds[opens.cumsum() - 1]
        chances = _normalised(likelihoods * (kinds_by_word / by_kind @ self.shares))
        leanings = 2 * chances[:, ENGLISH] - 1
        chances[:, ENGLISH] *= self._neighbours(leanings, opens)
        return _normalised(chances)

    def _neighbours(self, leanings: NDArray[np.float32], opens: NDArray[np.bool_]) -> NDArray[np.float32]:
        """What each word's odds of English are multiplied by. Its leaning is from -1 to 1, which is surely English.

        This is forward-backward on a chain of two states, cut short so that all words can take each step at once.
        """
        links = np.float32(self.stickiness) * ~opens[1:]
        left, right = np.zeros_like(leanings), np.zeros_like(leanings)
        for _ in range(_REACH):
            left[1:] = links * ((leanings + left) / (1 + leanings * left))[:-1]
            right[:-1] = links * ((leanings + right) / (1 + leanings * right))[1:]
        return (1 + left) * (1 + right) / ((1 - left) * (1 - right))


def _normalised(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return rows / np.einsum("ij->i", rows)[:, None]
