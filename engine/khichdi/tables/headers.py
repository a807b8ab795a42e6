"""Finding the header among the first rows of a sheet or a delimited file."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from khichdi.tables.table import Row, Wanted, fold_name, spell

MOST_TITLE_ROWS = 20
MOST_COLUMNS = 100_000
_MOST_TITLE_ROWS_OVER_ONE_COLUMN = 3
_MOST_WORDS_IN_A_NAME = 3


class Header(NamedTuple):
    hits: int  # how many of the wanted names it has
    width: int
    has_asked_name: bool
    at: int


def start_of_table(sample: Sequence[Row], wanted: Wanted, header: bool | None) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    if header is False:
        return 0, False
    named = named_header(sample, wanted)
    if named:
        return named.at, True
    if usual_width(sample) == 1:  # any first comment could pass for a name
        return 0, bool(header)
    at = next((at for at, row in enumerate(sample[:MOST_TITLE_ROWS]) if len(filled_cells(row.cells)) > 1), 0)
    if header or stands_out(sample[at].cells, _without_copies(sample[at].cells, sample[at + 1 :])):
        return at, True
    return 0, False


def named_header(sample: Sequence[Row], wanted: Wanted) -> Header | None:
    """The row that best names the wanted columns, among those that can head the rows below them."""
    found = []
    for at, row in enumerate(sample[:MOST_TITLE_ROWS]):
        names = list(map(fold_name, filled_cells(row.cells)))
        hits = (wanted.names | wanted.usual_names).intersection(names)
        if not hits or (wanted.labelled and len(names) == 1):
            continue
        if len(hits) > 1 or _one_name_heads(sample, at, wanted, *hits):
            has_asked_name = not wanted.names.isdisjoint(names)
            found.append(Header(hits=len(hits), width=len(names), has_asked_name=has_asked_name, at=at))
    if len(found) > 1:  # a row that is wider than the table has a header glued to it, or a stray separator
        width = max(usual_width(sample), len(sample[found[0].at].cells))
        found = [header for header in found if header.width <= width or header.hits > found[0].hits]
    return max(found, key=lambda header: (header.hits, header.width, header.has_asked_name), default=None)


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


def usual_width(sample: Sequence[Row]) -> int:
    counts = Counter(filled_width(row.cells) for row in sample)
    return max(counts, key=lambda width: (counts[width], width))


def is_number(text: str) -> bool:
    return text.strip().lstrip("-").replace(".", "", 1).isdecimal()


def filled_cells(cells: Sequence[Any]) -> list[str]:
    return [text for text in map(spell, cells) if text.strip()]


def filled_width(cells: Sequence[Any]) -> int:
    """Without the empty cells at the end."""
    return next((at + 1 for at in reversed(range(len(cells))) if spell(cells[at]).strip()), 0)


def _one_name_heads(sample: Sequence[Row], at: int, wanted: Wanted, name: str) -> bool:
    """Whether a row with one usual name is the header. That word could also be a comment or a label."""
    above = sample[:at]
    width = len(filled_cells(sample[at].cells))
    follows_title = at > 0 and name in wanted.names and _is_set_apart(above, sample[at])
    if width == 1:
        return at == 0 or (follows_title and at <= _MOST_TITLE_ROWS_OVER_ONE_COLUMN and usual_width(sample) == 1)
    below = _without_copies(sample[at].cells, sample[at + 1 :])
    recurs = sum(name in map(fold_name, filled_cells(row.cells)) for row in below) > 1
    is_wider_than_above = all(len(filled_cells(row.cells)) < width for row in above)
    return not recurs and (is_wider_than_above or follows_title)


def _is_set_apart(title: Sequence[Row], header: Row) -> bool:
    """By an empty row, or by "# " before each of its lines. Nothing else tells a title from the first comments."""
    follows_gap = header.line > title[-1].line + 1 or not filled_cells(title[-1].cells)
    return follows_gap or all(spell(row.cells[0]).startswith("# ") for row in title if row.cells)


def _without_copies(cells: Sequence[Any], below: Sequence[Row]) -> Sequence[Row]:
    """A header comes again where files were joined. Among rows that mostly recur, a copy is one more row."""
    others = [row for row in below if row.cells != cells]
    distinct = {tuple(map(spell, row.cells)) for row in others}
    return others if len(distinct) > len(others) / 2 else below
