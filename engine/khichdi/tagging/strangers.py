"""Comments in a language that the tagger does not serve, written in a script that it does: Arabic, Nepali, French."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_LEAST_SHARE = 1 / 8  # of a comment's words in the script. Fewer are a quotation, or names


@dataclass(frozen=True)
class Signs:
    """Letters and common words that give a language away. They are matched as written, in lower case."""

    letters: str
    words: Sequence[str]

    def are_in(self, words: Sequence[str]) -> NDArray[np.bool_]:
        known_words, known_letters = self._sets
        found = (word in known_words or not known_letters.isdisjoint(word) for word in map(str.lower, words))
        return np.fromiter(found, np.bool_, len(words))

    @cached_property
    def _sets(self) -> tuple[frozenset[str], frozenset[str]]:
        return frozenset(self.words), frozenset(self.letters)


@dataclass(frozen=True)
class Strangers:
    """Tells the other languages of one script from the served ones."""

    foreign: Signs
    served: Signs
    fewest: int  # words with a foreign sign

    @classmethod
    def restore(cls, *, foreign: dict[str, Any], served: dict[str, Any], fewest: int) -> Self:
        return cls(Signs(**foreign), Signs(**served), fewest)

    def find(self, words: Sequence[str], places: NDArray[np.int64], comments: NDArray[np.int64]) -> NDArray[np.bool_]:
        """For each use of a word of this script, whether its comment is foreign.

        words: the distinct ones. places, comments: (uses,), the number of each use's word and of its comment.
        """
        has_foreign_sign = self.foreign.are_in(words)[places]
        foreign = np.bincount(comments, has_foreign_sign)
        is_suspect = (foreign >= self.fewest) & (foreign >= _LEAST_SHARE * np.bincount(comments))
        if is_suspect.any():
            is_served = self.served.are_in(words)[places]  # even with both signs, as in Urdu from an Arabic keyboard
            is_suspect &= np.bincount(comments, has_foreign_sign & ~is_served) > np.bincount(comments, is_served)
        return is_suspect[comments]
