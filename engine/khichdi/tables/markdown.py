"""Tables that were pasted from Markdown: in a code fence, or drawn with bars."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from khichdi.tables.headers import MOST_TITLE_ROWS
from khichdi.tables.table import Row

_FENCE = re.compile(r" *(```+|~~~+) ?\w*\s*")
_RULE = re.compile(r"(?=.*\|) *\|? *+:?-+:? *+(\| *:?-+:? *+)*\|?\s*")  # |---|:-:|, under the header
_BAR = re.compile(r"(?<!\\)\|")


def is_fence(line: str) -> bool:
    return bool(_FENCE.fullmatch(line))


def without_closing_fence(rows: Iterable[Row]) -> Iterator[Row]:
    """In a single column, a fence that any row follows may be a comment."""
    fence = None
    for row in rows:
        if fence:
            yield fence
        fence = row if row.source.strip() == "```" else None
        if not fence:
            yield row


def is_drawn_with_bars(head: Sequence[str]) -> bool:
    """Whether a header stands over a rule with as many cells."""
    return any(
        _RULE.fullmatch(line) and "|" in above and len(_cells(above)) == len(_cells(line))
        for above, line in pairwise(head[:MOST_TITLE_ROWS])
    )


def rows_between_bars(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        cells = _cells(line)
        if any(cells) and not is_fence(line) and not _RULE.fullmatch(line):
            yield Row(number, cells, line)


def _cells(line: str) -> list[str]:
    cells = _BAR.split(line.strip().removeprefix("|"))
    if not cells[-1]:
        cells.pop()
    return [cell.strip().replace(r"\|", "|") for cell in cells]
