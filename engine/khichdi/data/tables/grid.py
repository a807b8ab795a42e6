"""Finding the header among the rows of a sheet or a delimited file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from khichdi.data.tables.broken import BrokenLine, OnBroken, stop
from khichdi.data.tables.table import SAMPLE_ROWS, Row, Table, Wanted, fold_name, source_of, spell
from khichdi.errors import InputError

_MOST_TITLE_ROWS = 20
_MOST_TITLE_ROWS_OVER_ONE_COLUMN = 3
_MOST_WORDS_IN_A_NAME = 3


class Header(NamedTuple):
    hits: int  # how many of the wanted names it has
    width: int
    has_asked_name: bool
    at: int  # its place in the sample


def table_of(
    name: str, rows: Iterator[Row], wanted: Wanted, header: bool | None, unit: str = "line", on_broken: OnBroken = stop
) -> Table:
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{name} is empty")
    start, has_header = _start(sample, wanted, header)
    first = sample[start]
    width = _width(first.cells) if has_header else usual_width(sample)
    # A column may have cells and no name. In a delimited file, the header then still has its separator.
    named_or_not = max(_width(row.cells) for row in sample[start:])
    width = max(width, min(named_or_not, len(first.cells)) if unit == "line" else named_or_not)
    columns = (
        [spell(cell) for cell in _fitted(first.cells, width)] if has_header else [str(n + 1) for n in range(width)]
    )
    body = _aligned(name, chain(sample[start + has_header :], rows), width, unit, on_broken)
    table = Table(name, columns, body, has_header, unit)
    if start:
        table.notes.append(f"{name}: the table starts at {unit} {first.line}; what stands above is taken as a title")
    if header is None and not has_header:
        table.notes.append(f"{name}: no header found, so {unit} {first.line} is data (--header says otherwise)")
    elif header is None and not named_header(sample, wanted):
        table.notes.append(f"{name}: taking {unit} {first.line} as the header (--no-header says otherwise)")
    return table


def named_header(sample: Sequence[Row], wanted: Wanted) -> Header | None:
    """The row that best names the wanted columns, among those that can head the rows below them."""
    found = []
    for at, row in enumerate(sample[:_MOST_TITLE_ROWS]):
        names = list(map(fold_name, _filled(row.cells)))
        hits = (wanted.names | wanted.usual_names).intersection(names)
        if not hits or (wanted.labelled and len(names) == 1):
            continue
        if len(hits) > 1 or _one_name_heads(sample, at, wanted, *hits):
            found.append(Header(len(hits), len(names), not wanted.names.isdisjoint(names), at))
    return max(found, key=lambda header: header[:3], default=None)


def _one_name_heads(sample: Sequence[Row], at: int, wanted: Wanted, name: str) -> bool:
    """Whether a row with one usual name is the header. That word could also be a comment or a label."""
    above, width, below = sample[:at], len(_filled(sample[at].cells)), sample[at + 1 :]
    if width == 1:
        is_titled = name in wanted.names and at <= _MOST_TITLE_ROWS_OVER_ONE_COLUMN
        return at == 0 or (is_titled and usual_width(sample) == 1)
    recurs = sum(name in map(fold_name, _filled(row.cells)) for row in below) > 1
    is_wider_than_above = all(len(_filled(row.cells)) < width for row in above)
    follows_gap = at > 0 and sample[at].line > above[-1].line + 1 and name in wanted.names
    return not recurs and (is_wider_than_above or follows_gap)


def usual_width(sample: Sequence[Row]) -> int:
    counts = Counter(_width(row.cells) for row in sample)
    return max(counts, key=lambda width: (counts[width], width))


def is_number(text: str) -> bool:
    return text.strip().lstrip("-").replace(".", "", 1).isdecimal()


def _start(sample: Sequence[Row], wanted: Wanted, header: bool | None) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    if header is False:
        return 0, False
    if named := named_header(sample, wanted):
        return named.at, True
    at = 0
    if usual_width(sample) > 1:
        at = next((at for at, row in enumerate(sample[:_MOST_TITLE_ROWS]) if len(_filled(row.cells)) > 1), 0)
    if header or _is_header(sample[at].cells, sample[at + 1 :]):
        return at, True
    return 0, False  # with no header to mark a title's end, no row is dropped


def _is_header(cells: Sequence[Any], below: Sequence[Row]) -> bool:
    """Whether each cell differs in kind from the numbers or labels below it. Free text gives no evidence."""
    stands_out = []
    for at, name in enumerate(map(fold_name, map(spell, cells))):
        values = [fold_name(spell(row.cells[at])) for row in below if at < len(row.cells)]
        values = [value for value in values if value]
        if len(name.split()) > _MOST_WORDS_IN_A_NAME:
            return False
        if name and values and all(map(is_number, values)):
            stands_out.append(not is_number(name))
        elif name and values and len(set(values)) <= len(values) / 2:
            stands_out.append(name not in values)
    return bool(stands_out) and all(stands_out)


def _aligned(name: str, rows: Iterator[Row], width: int, unit: str, on_broken: OnBroken) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) == width:
            yield row
        elif _width(row.cells) <= width:
            yield row._replace(cells=_fitted(row.cells, width))
        else:
            mend = (
                "quote a text that holds the separator, or see --separator" if unit == "line" else "name every column"
            )
            cause = f"{_width(row.cells)} cells under {width} columns: {mend}"
            on_broken(BrokenLine(f"{name}, {unit} {row.line}: {cause}", source_of(row)))


def _fitted(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))


def _filled(cells: Sequence[Any]) -> list[str]:
    return [text for text in map(spell, cells) if text.strip()]


def _width(cells: Sequence[Any]) -> int:
    """Without the empty cells at the end."""
    return next((at + 1 for at in reversed(range(len(cells))) if spell(cells[at]).strip()), 0)
