"""What word rules found in some texts, and what that means for each head's answer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.rules.cutting import Shift, place_before_cuts
from khichdi.rules.matches import Matches
from khichdi.rules.rule import Rule
from khichdi.text.words import Batch

_NO_CLASS = -1


class Hit(NamedTuple):
    rule: Rule
    start: int  # in the user's text
    end: int


class Findings(NamedTuple):
    """A match's phrase is a number in `rules`."""

    rules: Sequence[Rule]
    heads: NDArray[np.int64]  # by rule
    labels: NDArray[np.int64]  # by rule
    texts: Sequence[str]  # without the ignored phrases
    flagged: Matches  # in those
    ignored: Matches  # in the user's texts
    shifts: dict[int, list[Shift]]  # for each row that was cut
    cut: Batch  # those rows of `texts`

    def flags(self, head: int) -> Matches:
        """The head's, without those that lie inside a longer one."""
        flags = self.flagged.some(self.heads[self.flagged.phrases] == head)
        # With the row in their upper bits, places can be compared across all texts at once.
        starts = flags.starts + (flags.rows << 32)
        ends = flags.ends + (flags.rows << 32)
        furthest_end = np.maximum.accumulate(ends)
        first_to_reach = furthest_end.searchsorted(ends)
        return flags.some((ends == furthest_end) & (starts == starts[first_to_reach]))

    def settled(self, heads: int) -> NDArray[np.bool_]:
        """By row, whether its answers owe nothing to the model: for each head, it has flags of just one class."""
        rows = self.flagged.rows
        flagged_heads = self.heads[self.flagged.phrases]
        labels = self.labels[self.flagged.phrases]
        classes = np.full((heads, len(self.texts)), _NO_CLASS)
        classes[flagged_heads, rows] = labels
        is_settled = (classes != _NO_CLASS).all(0)
        is_contradicted = classes[flagged_heads, rows] != labels
        is_settled[rows[is_contradicted]] = False
        return is_settled

    def forced(self, head: int, logits: NDArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each flag's row, and that row's class. Of several flagged classes, a row gets the likeliest."""
        is_for_head = self.heads[self.flagged.phrases] == head
        labels = self.labels[self.flagged.phrases[is_for_head]]
        if (labels == labels[:1]).all():  # as with most lists
            return self.flagged.rows[is_for_head], labels
        flags = self.flags(head)
        labels = self.labels[flags.phrases]
        allowed = np.full_like(logits, -np.inf)
        allowed[flags.rows, labels] = logits[flags.rows, labels]
        return flags.rows, allowed[flags.rows].argmax(1)

    def hits(self, head: int, classes: NDArray) -> Iterator[tuple[int, Hit]]:
        """With its row, each flag that gave the head's class, and then each ignored phrase."""
        for row, start, end, number in self.flags(head).one_by_one():
            if self.rules[number].label == classes[row]:
                yield row, Hit(self.rules[number], *self.as_written(row, start, end))
        for row, start, end, number in self.ignored.one_by_one():
            yield row, Hit(self.rules[number], start, end)

    def as_written(self, row: int, start: int, end: int) -> tuple[int, int]:
        """From a span of one of `texts` to the same in the user's text."""
        if row not in self.shifts:
            return start, end
        shifts = self.shifts[row]
        return place_before_cuts(start, shifts), place_before_cuts(end - 1, shifts) + 1
