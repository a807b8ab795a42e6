"""From rows of cells, as a sheet or a delimited file has them, to a table: finding the header."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from khichdi.data.tables.table import SAMPLE_ROWS, Row, Table, Wanted, fold_name, spell
from khichdi.errors import InputError

_MOST_TITLE_ROWS = 20
_LONGEST_NAME = 100


def table_of(name: str, rows: Iterator[Row], wanted: Wanted, header: bool | None, unit: str = "line") -> Table:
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
    body = _aligned(name, chain(sample[start + has_header :], rows), width, unit)
    table = Table(name, columns, body, has_header, unit)
    if start:
        table.notes.append(f"{name}: the table starts at {unit} {first.line}; what stands above is taken as a title")
    if header is None and not has_header:
        table.notes.append(f"{name}: no header found, so {unit} {first.line} is data (--header says otherwise)")
    return table


def named_header(sample: Sequence[Row], wanted: Wanted) -> int | None:
    """The row that names wanted columns, if all above it can be a title."""
    widest_above = 0
    for at, row in enumerate(sample[:_MOST_TITLE_ROWS]):
        cells = _filled(row.cells)
        hits = len(wanted.names.intersection(map(fold_name, cells)))
        follows_gap = at > 0 and row.line > sample[at - 1].line + 1 and at <= 3
        if len(cells) > wanted.labelled and (hits > 1 or (hits and (len(cells) > widest_above or follows_gap))):
            return at
        widest_above = max(widest_above, len(cells))
    return None


def usual_width(sample: Sequence[Row]) -> int:
    counts = Counter(_width(row.cells) for row in sample)
    return max(counts, key=lambda width: (counts[width], width))


def is_number(text: str) -> bool:
    return text.strip().lstrip("-").replace(".", "", 1).isdecimal()


def _start(sample: Sequence[Row], wanted: Wanted, header: bool | None) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    if header is False:
        return 0, False
    if (at := named_header(sample, wanted)) is not None:
        return at, True
    at = 0
    if usual_width(sample) > 1:
        at = next((at for at, row in enumerate(sample[:_MOST_TITLE_ROWS]) if len(_filled(row.cells)) > 1), 0)
    if header or _is_header(sample[at].cells, sample[at + 1 :]):
        return at, True
    return 0, False  # with no header to mark a title's end, no row is dropped


def _is_header(cells: Sequence[Any], below: Sequence[Row]) -> bool:
    """A name stands out in a column of numbers or of labels. In a column of free text, nothing does."""
    stands_out = []
    for at, name in enumerate(map(fold_name, map(spell, cells))):
        values = [fold_name(spell(row.cells[at])) for row in below if at < len(row.cells)]
        values = [value for value in values if value]
        if len(name) > _LONGEST_NAME:
            return False
        if name and values and all(map(is_number, values)):
            stands_out.append(not is_number(name))
        elif name and values and len(set(values)) <= len(values) / 2:
            stands_out.append(name not in values)
    return bool(stands_out) and all(stands_out)


def _aligned(name: str, rows: Iterator[Row], width: int, unit: str) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) == width:
            yield row
        elif _width(row.cells) <= width:
            yield Row(row.line, _fitted(row.cells, width))
        else:
            mend = (
                "quote a text that holds the separator, or see --separator" if unit == "line" else "name every column"
            )
            raise InputError(f"{name}, {unit} {row.line}: {_width(row.cells)} cells under {width} columns: {mend}")


def _fitted(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))


def _filled(cells: Sequence[Any]) -> list[str]:
    return [text for text in map(spell, cells) if text.strip()]


def _width(cells: Sequence[Any]) -> int:
    """Without the empty cells at the end."""
    return next((at + 1 for at in reversed(range(len(cells))) if spell(cells[at]).strip()), 0)
