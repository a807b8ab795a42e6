"""From the rows of a sheet or a delimited file to a table, in which each row has a cell for each column."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from khichdi.errors import InputError
from khichdi.tables.broken import OnBroken, stop
from khichdi.tables.headers import MOST_COLUMNS, filled_cells, filled_width, named_header, start_of_table, usual_width
from khichdi.tables.table import Row, Table, Wanted, first_rows, fold_name, spell

_REPEATED = "the header comes again, as in joined files, and is left out wherever it does"


def table_of(
    name: str, rows: Iterator[Row], wanted: Wanted, header: bool | None, unit: str = "line", on_broken: OnBroken = stop
) -> Table:
    sample = first_rows(rows)
    if not sample:
        raise InputError(f"{name} is empty")
    for row in sample:
        if len(row.cells) > MOST_COLUMNS:
            raise InputError(f"{name}, {unit} {row.line}: over {MOST_COLUMNS:,} cells in one row: see --separator")
    start, has_header = start_of_table(sample, wanted, header)
    first = sample[start]

    # A column may have cells and no name. In a delimited file, the header then still has its separator.
    widest = max(filled_width(row.cells) for row in sample[start:])
    if unit == "line":
        widest = min(widest, len(first.cells))
    if has_header:
        width = max(widest, filled_width(first.cells))
        columns = [spell(cell) for cell in _fitted(first.cells, width)]
        body = sample[start + 1 :]
    else:
        width = max(widest, usual_width(sample))
        columns = [str(number) for number in range(1, width + 1)]
        body = sample[start:]
    table = Table(name, columns, rows=iter(()), has_header=has_header, unit=unit)
    table.rows = _body(table, chain(body, rows), on_broken)

    if start:
        table.notes.append(f"{name}: the table starts at {unit} {first.line}; what stands above is taken as a title")
    if header is None and not has_header:
        table.notes.append(f"{name}: no header found, so {unit} {first.line} is data (--header says otherwise)")
    elif header is None and not named_header(sample, wanted):
        table.notes.append(f"{name}: taking {unit} {first.line} as the header (--no-header says otherwise)")
    return table


def _body(table: Table, rows: Iterator[Row], on_broken: OnBroken) -> Iterator[Row]:
    """Each row with a cell for every column, and without the headers of files that were joined to the first."""
    header = list(table.columns) if table.has_header else []
    width = table.width
    # To fold every row would be slow, so its first cell is looked up first.
    openings = {form(name) for name in header for form in (str, str.lower, str.title)}
    longest_name = max(map(len, header), default=0)
    for row in rows:
        cells = row.cells
        first = cells[0] if cells else None
        if type(first) is str and len(first) <= longest_name and first in openings and _repeats(header, row, table):
            continue
        if len(cells) == width:
            yield row
        elif filled_width(cells) <= width:
            yield row._replace(cells=_fitted(cells, width))
        else:
            is_delimited = table.unit == "line"
            mend = "quote a text that holds the separator, or see --separator" if is_delimited else "name every column"
            on_broken(table.broken(row, f"{filled_width(cells)} cells under {width} columns: {mend}"))


def _repeats(header: Sequence[str], row: Row, table: Table) -> bool:
    """Whether the row is the header again. The table's notes name the first that is."""
    names, cells = filled_cells(header), filled_cells(row.cells)
    if len(names) > 1:
        names, cells = list(map(fold_name, names)), list(map(fold_name, cells))
    if sorted(cells) != sorted(names):
        return False
    if cells != names:
        raise InputError(f"{table.where(row)}: the header comes again in another order: give each file by itself")
    if not any(_REPEATED in note for note in table.notes):
        table.notes.append(f"{table.where(row)}: {_REPEATED}")
    return True


def _fitted(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))
