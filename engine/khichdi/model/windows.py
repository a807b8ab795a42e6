"""Classes that hold if any part of a text holds them. One insult is lost in a long text, but not in a few words.

The constants were chosen on the Hindi and Bengali dev rows. Saved models answer by them, so they must never change.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.text.excerpts import Excerpted
from khichdi.text.scanner import scan
from khichdi.text.scans import Kind
from khichdi.text.words import Batch
from khichdi_kernels.compiling import text_kernel

WINDOW_WORDS, _STRIDE = 6, 3
_SHARPNESS = 3.0  # of the soft maximum over the windows
# The best of many harmless windows looks guilty by chance, so the log-odds fall by this times the log of their number.
_CHANCE = 0.55
_MORE_CHANCE, _MANY_WINDOWS = 0.7, 64  # among hundreds, some harmless windows look very guilty
# Past a model's usual number of windows, the whole text's log-odds fall and theirs rise by these times the log excess.
WHOLE_LOSS, WINDOWS_GAIN = 2.0, 1.0  # unless the model stores its own
_SUSPECT_SHARPNESS = 2.0  # of the step by which a window becomes suspect, at even odds


class Windows(NamedTuple):
    """The overlapping runs of words of some texts, end to end. A text that would fill only one has none."""

    batch: Excerpted  # the whole texts, and then the windows
    offsets: NDArray[np.int64]  # (texts + 1,): each text's first window
    usual: int | None  # the most windows for which the model's score of a whole text holds; None for any number
    whole_loss: float = WHOLE_LOSS
    windows_gain: float = WINDOWS_GAIN
    chances_a_suspect: float | None = None  # see `_chances`

    @classmethod
    def of(cls, texts: Sequence[str], text_rules: int, usual: int | None = None) -> Self:
        whole = Batch.of(texts)
        found = scan(whole, text_rules)
        room = len(found.kinds) // _STRIDE
        rows, tokens = np.empty(room, np.int64), np.empty((room, 2), np.int64)
        offsets = np.zeros_like(found.offsets)
        _place_windows(found.kinds, found.offsets, np.empty_like(found.starts), rows, tokens, offsets)
        count = offsets[-1]
        return cls(Excerpted(whole, text_rules, rows=rows[:count], tokens=tokens[:count]), offsets, usual)

    def combined(self, logits: NDArray, classes: Sequence[int]) -> NDArray[np.float32]:
        """The texts' logits, with each of these classes' odds the mean of the whole text's and the windows'.

        logits: (texts + windows, classes of the head).
        """
        rows, before, parts = self._log_odds(logits, classes)
        after = np.logaddexp(*self._says(before, parts)) - np.log(2)
        combined = logits[: len(self.batch.whole)].copy()
        combined[rows[:, None], classes] += after - before
        return combined

    def deciding(self, logits: NDArray, classes: Sequence[int]) -> dict[tuple[int, int], list[int]]:
        """By text and class, the span of the strongest window, where the windows say more than the whole text does."""
        rows, whole, odds = self._log_odds(logits, classes)
        of_whole, of_windows = self._says(whole, odds)
        spans = {}
        for at, column in np.argwhere(of_whole < of_windows):
            windows = slice(*self.offsets[rows[at] : rows[at] + 2])
            spans[int(rows[at]), classes[column]] = self.batch.spans[windows][odds[windows, column].argmax()].tolist()
        return spans

    def _log_odds(self, logits: NDArray, classes: Sequence[int]) -> tuple[NDArray[np.int64], NDArray, NDArray]:
        """The texts that have windows; and (rows, these classes) for those texts, and for the windows."""
        rows = (self.offsets[1:] > self.offsets[:-1]).nonzero()[0]
        odds = _log_odds(logits, classes)
        return rows, odds[rows], odds[len(self.batch.whole) :]

    def _says(self, whole: NDArray, parts: NDArray) -> tuple[NDArray, NDArray]:
        """The whole texts' log-odds and their windows' pooled ones, each (texts that have windows, classes)."""
        counts = self.offsets[1:] - self.offsets[:-1]
        starts, counts = self.offsets[:-1][counts > 0], counts[counts > 0, None]
        chances = self._chances(parts, starts, counts)
        luck = _CHANCE * np.log(chances) + _MORE_CHANCE * _log_excess(chances, _MANY_WINDOWS)
        pooled = np.logaddexp.reduceat(_SHARPNESS * parts, starts) / _SHARPNESS - luck
        if not self.usual:
            return whole, pooled
        whole = whole - self.whole_loss * _log_excess(counts, self.usual)
        return whole, pooled + self.windows_gain * _log_excess(chances, self.usual)

    def _chances(self, parts: NDArray, starts: NDArray, counts: NDArray) -> NDArray:
        """How many chances each text had to look guilty by luck: one a window, or fewer if its other windows are calm.

        Without that, padding a comment with plain talk would hide any insult.
        """
        if not (self.chances_a_suspect and self.usual):
            return counts
        suspicion = (1 + np.tanh(_SUSPECT_SHARPNESS * parts / 2)) / 2
        strongest = WINDOW_WORDS / _STRIDE * np.maximum.reduceat(suspicion, starts)  # a word lies in two windows
        others = np.add.reduceat(suspicion, starts) - strongest
        return np.minimum(np.maximum(self.chances_a_suspect * others, self.usual), counts)


@text_kernel
def _place_windows(
    kinds: NDArray, token_offsets: NDArray, words: NDArray, rows: NDArray, tokens: NDArray, offsets: NDArray
) -> None:
    """Fill the last three. `words` is room for the numbers of a text's tokens that are no punctuation."""
    count = 0
    for text in range(len(offsets) - 1):
        word_count = 0
        for token in range(token_offsets[text], token_offsets[text + 1]):
            words[np.uint64(word_count)] = token  # it is overwritten unless it is counted, which needs no branch
            word_count += int(kinds[np.uint64(token)] != Kind.PUNCTUATION.value)
        spare = word_count - WINDOW_WORDS
        for start in range(0, spare + _STRIDE if spare > 0 else 0, _STRIDE):
            first = min(start, spare)  # the last window steps back, so that it is as full as the others
            rows[count] = text
            tokens[count, 0], tokens[count, 1] = words[first], words[first + WINDOW_WORDS - 1] + 1
            count += 1
        offsets[text + 1] = count


def _log_excess(counts: NDArray, limit: int) -> NDArray[np.float64]:
    return np.log(np.maximum(counts / limit, 1))


def _log_odds(logits: NDArray, classes: Sequence[int]) -> NDArray[np.float64]:
    """(rows, these classes): each one's, against all that are not among them."""
    # By columns: NumPy is slow to reduce a row of a few numbers.
    others = [logits[:, column].astype(np.float64) for column in range(logits.shape[1]) if column not in classes]
    return logits.take(classes, 1) - reduce(np.logaddexp, others)[:, None]
