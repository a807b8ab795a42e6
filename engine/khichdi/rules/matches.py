"""Where phrases were found in some texts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Matches(NamedTuple):
    """In the order of their texts and starts, the longest first."""

    rows: NDArray[np.int64]
    starts: NDArray[np.int64]  # in the row's text
    ends: NDArray[np.int64]
    phrases: NDArray[np.int64]

    def some(self, which: NDArray | slice) -> "Matches":
        return Matches(*(column[which] for column in self))

    def one_by_one(self) -> Iterator[tuple[int, int, int, int]]:
        """Each match's row, start, end and phrase."""
        return zip(self.rows.tolist(), self.starts.tolist(), self.ends.tolist(), self.phrases.tolist(), strict=True)

    def with_rows(self, rows: NDArray[np.int64], in_rows: "Matches", *, texts: int) -> "Matches":
        """With new matches for these rows. `in_rows` were found in those rows alone, and so count them from zero."""
        is_kept = np.ones(texts, np.bool_)
        is_kept[rows] = False
        both = joined([self.some(is_kept[self.rows]), in_rows._replace(rows=rows[in_rows.rows])])
        return both.some(both.rows.argsort(kind="stable"))

    def tidied(self) -> "Matches":
        """In their order, and each once."""
        if len(self.rows) < 2:
            return self
        order = np.lexsort((self.phrases, -self.ends, self.starts, self.rows))
        columns = np.array(self)[:, order]
        is_new = np.append(True, (columns[:, 1:] != columns[:, :-1]).any(0))
        return Matches(*columns[:, is_new])


NO_MATCHES = Matches(*np.zeros((4, 0), np.int64))


def joined(parts: Sequence[Matches]) -> Matches:
    if len(parts) == 1:
        return parts[0]
    return Matches(*map(np.concatenate, zip(NO_MATCHES, *parts, strict=True)))
