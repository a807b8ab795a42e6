"""Telling a delimited file's separator from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from khichdi.tables import markdown
from khichdi.tables.files import LONGEST_LINE
from khichdi.tables.headers import MOST_COLUMNS, Header, named_header
from khichdi.tables.table import Row, Wanted

NO_SEPARATOR = "\udfff"  # half a character, which no decoded file holds
_SEPARATORS = "\t,;|"
# `csv` refuses a carriage return in an unquoted cell, so it is given another half of a character in its place.
HIDDEN_RETURN = "\udffe"
_INNER_RETURN = re.compile(r"\r(?=[^\r\n])")
_MOST = 0.7  # of the lines
_NEARLY_ALL = 0.9


def choose_separator(head: Sequence[str], wanted: Wanted, usual: str | None, header: bool | None) -> str:
    """`usual` is the one that the file's name suggests, if it suggests one."""
    candidates = list(dict.fromkeys((usual or "\t") + _SEPARATORS))
    if header is not False:
        fits = {}
        for separator in [NO_SEPARATOR, *candidates]:
            named = _header_by(separator, head, wanted)
            if named:
                fits[separator] = named.hits, named.width
        if fits:
            return max(fits, key=lambda separator: fits[separator])
    if wanted.labelled:
        return _regular_separator(head, candidates, _MOST) or usual or NO_SEPARATOR
    if header:
        return _regular_separator(head, candidates, _MOST) or NO_SEPARATOR
    # Commas and semicolons are also prose. With nothing else to go by, only the file's name makes them separators.
    return _regular_separator(head, [usual or "\t", "\t"], _NEARLY_ALL) or NO_SEPARATOR


def overlooked_separator(head: Sequence[str]) -> str | None:
    """For a file that is read as one column: one that its lines hold alike."""
    return _regular_separator(head, _SEPARATORS, _NEARLY_ALL) if len(head) > 1 else None


def rough_rows(lines: Sequence[str], separator: str) -> list[Row]:
    """Rows that are good enough to choose a separator. A stray quote loses a few of them, and raises nothing."""
    rows = []
    lines = ["\n" if markdown.is_fence(line) else line for line in lines]
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE):
        reader = csv.reader(map(hide_returns, lines), delimiter=separator, quoting=quoting, skipinitialspace=True)
        with suppress(csv.Error), cells_of_up_to(LONGEST_LINE):  # a long cell is refused later, by its line
            rows = [Row(reader.line_num, cells[:MOST_COLUMNS]) for cells in reader if "".join(cells).strip()]
        if len(rows) > len(lines) / 4 or _are_of_one_width(rows):
            break
    return rows


def hide_returns(line: str) -> str:
    return _INNER_RETURN.sub(HIDDEN_RETURN, line)


@contextmanager
def cells_of_up_to(characters: int) -> Iterator[None]:
    """`csv`'s limit is the whole process's, so it is raised only within the block."""
    before = csv.field_size_limit(max(csv.field_size_limit(), characters))
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _header_by(separator: str, head: Sequence[str], wanted: Wanted) -> Header | None:
    """The header that this separator gives. One with a single wanted name counts only if the rows below split too."""
    rows = rough_rows(head, separator)
    named = named_header(rows, wanted)
    if not named:
        return None
    below = rows[named.at + 1 :]
    is_split_alike = sum(len(row.cells) > 1 for row in below) > len(below) / 2
    is_likely = separator == NO_SEPARATOR or named.hits > 1 or is_split_alike or not below
    return named if is_likely else None


def _regular_separator(head: Sequence[str], candidates: Iterable[str], share: float) -> str | None:
    """The first candidate that cuts this share of the lines into an equal number of cells."""
    for separator in candidates:
        rows = rough_rows(head, separator)
        if rows:
            width, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
            if width > 1 and count >= share * len(rows):
                return separator
    return None


def _are_of_one_width(rows: Sequence[Row]) -> bool:
    whole = rows[:-1] if len(rows) > 2 else rows  # the sample may end within the last
    return len(whole) > 1 and len({len(row.cells) for row in whole}) == 1
