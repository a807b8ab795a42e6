"""Parts of texts that a model is to score as texts of their own.

The text rules look past a token's edges only in a few cases. Any other excerpt has the very tokens that it has within
its text, so a model of tokens need not read it again.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from khichdi.text.markup import may_have_markup
from khichdi.text.readings import with_readings
from khichdi.text.scans import Kind, Scan
from khichdi.text.words import SPACE, Batch
from khichdi_kernels.compiling import helper, text_kernel

_PARTING_MARKS = tuple(map(ord, '.,!?:;()"।'))


class Excerpted(Batch):
    """The texts of a batch, and then excerpts of them. An excerpt becomes a string only if it is asked for."""

    def __init__(self, whole: Batch, text_rules: int, *, rows: NDArray[np.int64], tokens: NDArray[np.int64]) -> None:
        """rows: (excerpts,), each one's text. tokens: (excerpts, 2), its first in the scan and one past its last."""
        found, readings = with_readings(whole, text_rules)
        self.whole = whole
        self.text_rules = text_rules
        self.rows = rows
        self.tokens = tokens
        self.spans = np.empty((len(rows), 2), np.int32)  # start and end in the excerpt's own text
        self.reads_alike = np.empty(len(rows), np.bool_)  # whether the excerpt alone would have those same tokens
        is_read_as_one = found.is_read_as_one | may_have_markup(whole)
        self._text_starts = whole.lengths.cumsum() - whole.lengths
        _examine(
            whole.code_points, self._text_starts, found, readings.is_joined, is_read_as_one,
            rows, tokens, self.spans, self.reads_alike,
        )  # fmt: skip
        if whole.is_needed is not None:
            self.is_needed = np.concatenate([whole.is_needed, whole.is_needed[rows]])

    def __len__(self) -> int:
        return len(self.whole) + len(self.rows)

    @cached_property
    def texts(self) -> Sequence[str]:  # type: ignore[override]
        return self.some(np.arange(len(self))).texts

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.concatenate([self.whole.lengths, self.spans[:, 1] - self.spans[:, 0]])

    @cached_property
    def code_points(self) -> NDArray[np.uint32]:
        starts = np.concatenate([self._text_starts, self._text_starts[self.rows] + self.spans[:, 0]])
        code_points = np.empty(self.lengths.sum(), np.uint32)
        _copy_runs(self.whole.code_points, starts, self.lengths, code_points)
        return code_points

    def some(self, rows: NDArray[np.int64]) -> Batch:
        first_excerpt = rows.searchsorted(len(self.whole))
        excerpts = rows[first_excerpt:] - len(self.whole)
        texts = self.whole.texts
        places = zip(self.rows[excerpts].tolist(), *self.spans[excerpts].T.tolist(), strict=True)
        cut = [texts[row][start:end] for row, start, end in places]
        return Batch([*self.whole.some(rows[:first_excerpt]), *cut])


@text_kernel
def _examine(
    code_points: NDArray, text_starts: NDArray, scan: Scan, is_joined: NDArray, is_read_as_one: NDArray,
    rows: NDArray, tokens: NDArray, spans: NDArray, reads_alike: NDArray,
) -> None:  # fmt: skip
    """Fill the last two."""
    for excerpt in range(len(rows)):
        text = rows[excerpt]
        first, end = tokens[excerpt, 0], tokens[excerpt, 1]
        spans[excerpt, 0], spans[excerpt, 1] = scan.spans[first, 0], scan.spans[end - 1, 1]
        original = code_points[text_starts[text] :]
        is_alike = not is_read_as_one[text] and scan.kinds[end - 1] != Kind.LINK.value  # a bare www. would be none
        if first > scan.offsets[text]:
            is_alike &= _are_apart(scan, is_joined, first, original, scan.spans[first, 0] - 1)
        if end < scan.offsets[text + 1]:
            is_alike &= _are_apart(scan, is_joined, end, original, scan.spans[end - 1, 1])
        reads_alike[excerpt] = is_alike


@helper
def _are_apart(scan: Scan, is_joined: NDArray, token: int, original: NDArray, outside: int) -> bool:
    """Whether no rule reads this token with the one before. `outside` is the place next to the excerpt."""
    gap = scan.spans[token, 0] - scan.spans[token - 1, 1]
    if is_joined[token] or gap < 0:  # one character, as ½, may be several tokens
        return False
    if gap > 0:
        return bool(original[outside] <= SPACE)
    kinds = scan.kinds[token - 1], scan.kinds[token]
    following = scan.kinds[min(token + 1, len(scan.kinds) - 1)]
    if Kind.LINK.value in (kinds[0], kinds[1], following):  # lone letters look across a dot at a link's letters
        return False
    return Kind.EMOJI.value in kinds or original[outside] in _PARTING_MARKS


@text_kernel
def _copy_runs(code_points: NDArray, starts: NDArray, lengths: NDArray, result: NDArray) -> None:
    written = 0
    for run in range(len(starts)):
        source, target = code_points[starts[run] :], result[written:]
        for at in range(lengths[run]):
            target[at] = source[at]
        written += lengths[run]
