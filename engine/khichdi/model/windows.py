"""Classes that hold if any part of a text holds them. One insult is lost in a long text, but not in a few words.

The constants were chosen on the Hindi and Bengali dev rows. Saved models answer by them, so they must never change.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.text.scanner import Kind, scan

WINDOW_WORDS, _STRIDE = 6, 3
_SHARPNESS = 3.0  # of the soft maximum over the windows
# The best of many harmless windows looks guilty by chance, so the log-odds fall by this times the log of their number.
_CHANCE = 0.55
_MORE_CHANCE, _MANY_WINDOWS = 0.7, 64  # among hundreds, some harmless windows look very guilty


class Windows(NamedTuple):
    """The overlapping runs of words of some texts, end to end. A text that would fill only one has none."""

    texts: list[str]
    spans: NDArray[np.int32]  # (windows, 2): start and end in the window's own text
    offsets: NDArray[np.int64]  # (texts + 1,): each text's first window

    @classmethod
    def of(cls, texts: Sequence[str], rules: int) -> Self:
        found = scan(texts, rules)
        is_word = found.kinds != Kind.PUNCTUATION
        words, word_offsets = found.spans[is_word], np.concatenate([[0], is_word.cumsum()])[found.offsets]
        spare = np.diff(word_offsets) - WINDOW_WORDS
        counts = np.where(spare > 0, 1 - (-spare // _STRIDE), 0)
        offsets, rows = np.concatenate([[0], counts.cumsum()]), np.arange(len(texts)).repeat(counts)
        # The last window steps back, so that it is as full as the others.
        firsts = word_offsets[rows] + np.minimum((np.arange(len(rows)) - offsets[rows]) * _STRIDE, spare[rows])
        spans = np.column_stack([words[firsts, 0], words[firsts + WINDOW_WORDS - 1, 1]])
        places = zip(rows.tolist(), spans.tolist(), strict=True)
        return cls([texts[row][start:end] for row, (start, end) in places], spans, offsets)

    def combined(self, whole: NDArray, parts: NDArray, classes: Sequence[int]) -> NDArray[np.float32]:
        """The texts' logits, with each of these classes' odds the mean of the whole text's and the windows'.

        whole: (texts, classes of the task). parts: (windows, the same).
        """
        rows, logits = np.flatnonzero(np.diff(self.offsets)), whole.copy()
        own = _log_odds(whole[rows], classes)
        logits[rows[:, None], classes] += np.logaddexp(own, self._pooled(_log_odds(parts, classes))) - np.log(2) - own
        return logits

    def deciding(self, whole: NDArray, parts: NDArray, classes: Sequence[int]) -> dict[tuple[int, int], list[int]]:
        """By text and class, the span of the strongest window, where the windows say more than the whole text does."""
        rows, odds = np.flatnonzero(np.diff(self.offsets)), _log_odds(parts, classes)
        spans = {}
        for at, column in np.argwhere(self._pooled(odds) > _log_odds(whole[rows], classes)):
            own = slice(*self.offsets[rows[at] : rows[at] + 2])
            spans[int(rows[at]), classes[column]] = self.spans[own][odds[own, column].argmax()].tolist()
        return spans

    def _pooled(self, odds: NDArray) -> NDArray[np.float64]:
        """Log-odds, from (windows, classes) to (texts that have windows, classes)."""
        counts = np.diff(self.offsets)
        starts, counts = self.offsets[:-1][counts > 0], counts[counts > 0]
        chance = _CHANCE * np.log(counts) + _MORE_CHANCE * np.log(np.maximum(counts / _MANY_WINDOWS, 1))
        return np.logaddexp.reduceat(_SHARPNESS * odds, starts) / _SHARPNESS - chance[:, None]


def _log_odds(logits: NDArray, classes: Sequence[int]) -> NDArray[np.float64]:
    """(rows, these classes): each one's, against all that are not among them."""
    others = np.logaddexp.reduce(np.delete(logits, classes, 1), 1, dtype=np.float64, keepdims=True)
    return logits[:, classes] - others
