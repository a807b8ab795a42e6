"""Finding the header among the rows of a sheet or a delimited file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from khichdi.errors import InputError
from khichdi.tables.broken import OnBroken, stop
from khichdi.tables.table import Row, Table, Wanted, first_rows, fold_name, spell

MOST_TITLE_ROWS, MOST_COLUMNS = 20, 100_000
_MOST_TITLE_ROWS_OVER_ONE_COLUMN = 3
_MOST_WORDS_IN_A_NAME = 3
_REPEATED = "the header comes again, as in joined files, and is left out wherever it does"


class Header(NamedTuple):
    hits: int  # how many of the wanted names it has
    width: int
    has_asked_name: bool
    at: int  # its place in the sample


def table_of(
    name: str, rows: Iterator[Row], wanted: Wanted, header: bool | None, unit: str = "line", on_broken: OnBroken = stop
) -> Table:
    sample = first_rows(rows)
    if not sample:
        raise InputError(f"{name} is empty")
    if wide := next((row for row in sample if len(row.cells) > MOST_COLUMNS), None):
        raise InputError(f"{name}, {unit} {wide.line}: over {MOST_COLUMNS:,} cells in one row: see --separator")
    start, has_header = _start(sample, wanted, header)
    first = sample[start]
    width = _width(first.cells) if has_header else usual_width(sample)
    # A column may have cells and no name. In a delimited file, the header then still has its separator.
    named_or_not = max(_width(row.cells) for row in sample[start:])
    width = max(width, min(named_or_not, len(first.cells)) if unit == "line" else named_or_not)
    columns = (
        [spell(cell) for cell in _fitted(first.cells, width)] if has_header else [str(n + 1) for n in range(width)]
    )
    table = Table(name, columns, iter(()), has_header, unit)
    table.rows = _body(table, chain(sample[start + has_header :], rows), on_broken)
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
    for at, row in enumerate(sample[:MOST_TITLE_ROWS]):
        names = list(map(fold_name, _filled(row.cells)))
        hits = (wanted.names | wanted.usual_names).intersection(names)
        if not hits or (wanted.labelled and len(names) == 1):
            continue
        if len(hits) > 1 or _one_name_heads(sample, at, wanted, *hits):
            found.append(Header(len(hits), len(names), not wanted.names.isdisjoint(names), at))
    if len(found) > 1:  # a row that is wider than the table has a header glued to it, or a stray separator
        width = max(usual_width(sample), len(sample[found[0].at].cells))
        found = [header for header in found if header.width <= width or header.hits > found[0].hits]
    return max(found, key=lambda header: header[:3], default=None)


def _one_name_heads(sample: Sequence[Row], at: int, wanted: Wanted, name: str) -> bool:
    """Whether a row with one usual name is the header. That word could also be a comment or a label."""
    above, width, below = sample[:at], len(_filled(sample[at].cells)), sample[at + 1 :]
    follows_title = at > 0 and name in wanted.names and _is_set_apart(above, sample[at])
    if width == 1:
        return at == 0 or (follows_title and at <= _MOST_TITLE_ROWS_OVER_ONE_COLUMN and usual_width(sample) == 1)
    recurs = sum(name in map(fold_name, _filled(row.cells)) for row in _without_copies(sample[at].cells, below)) > 1
    is_wider_than_above = all(len(_filled(row.cells)) < width for row in above)
    return not recurs and (is_wider_than_above or follows_title)


def _is_set_apart(title: Sequence[Row], header: Row) -> bool:
    """By an empty row, or by "# " before each of its lines. Nothing else tells a title from the first comments."""
    follows_gap = header.line > title[-1].line + 1 or not _filled(title[-1].cells)
    return follows_gap or all(spell(row.cells[0]).startswith("# ") for row in title if row.cells)


def _without_copies(cells: Sequence[Any], below: Sequence[Row]) -> Sequence[Row]:
    """A header comes again where files were joined. Among rows that mostly recur, a copy is one more row."""
    others = [row for row in below if row.cells != cells]
    distinct = {tuple(map(spell, row.cells)) for row in others}
    return others if len(distinct) > len(others) / 2 else below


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
    if usual_width(sample) == 1:  # any first comment could pass for a name
        return 0, bool(header)
    at = next((at for at, row in enumerate(sample[:MOST_TITLE_ROWS]) if len(_filled(row.cells)) > 1), 0)
    if header or stands_out(sample[at].cells, _without_copies(sample[at].cells, sample[at + 1 :])):
        return at, True
    return 0, False  # with no header to mark a title's end, no row is dropped


def stands_out(cells: Sequence[Any], below: Sequence[Row]) -> bool:
    """Whether each cell differs in kind from the numbers or labels below it. Free text gives no evidence."""
    differs = []
    for at, name in enumerate(map(fold_name, map(spell, cells))):
        values = [fold_name(spell(row.cells[at])) for row in below if at < len(row.cells)]
        values = [value for value in values if value]
        if len(name.split()) > _MOST_WORDS_IN_A_NAME:
            return False
        if name and values and all(map(is_number, values)):
            differs.append(not is_number(name))
        elif name and values and len(set(values)) <= len(values) / 2:
            differs.append(name not in values)
    return bool(differs) and all(differs)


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
        elif _width(cells) <= width:
            yield row._replace(cells=_fitted(cells, width))
        else:
            is_delimited = table.unit == "line"
            mend = "quote a text that holds the separator, or see --separator" if is_delimited else "name every column"
            on_broken(table.broken(row, f"{_width(cells)} cells under {width} columns: {mend}"))


def _repeats(header: Sequence[str], row: Row, table: Table) -> bool:
    """Whether the row is the header again. The table's notes name the first that is."""
    names, cells = _filled(header), _filled(row.cells)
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


def _filled(cells: Sequence[Any]) -> list[str]:
    return [text for text in map(spell, cells) if text.strip()]


def _width(cells: Sequence[Any]) -> int:
    """Without the empty cells at the end."""
    return next((at + 1 for at in reversed(range(len(cells))) if spell(cells[at]).strip()), 0)
