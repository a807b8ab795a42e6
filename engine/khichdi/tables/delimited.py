"""CSV, TSV and the like, and files with one text a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from khichdi.settings import Layout
from khichdi.tables import markdown
from khichdi.tables.broken import OnBroken
from khichdi.tables.grid import table_of
from khichdi.tables.headers import named_header
from khichdi.tables.separators import NO_SEPARATOR, choose_separator, overlooked_separator, rough_rows
from khichdi.tables.splitter import Splitter
from khichdi.tables.table import Row, Table, Wanted, first_of

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


def read_delimited(
    name: str, lines: Iterator[str], layout: Layout, wanted: Wanted, usual: str | None, on_broken: OnBroken
) -> Table:
    """`usual` is the separator that the file's name suggests, if it suggests one."""
    head = first_of(lines, len)
    separator = layout.separator
    if separator in (None, "|") and markdown.is_drawn_with_bars(head):
        rows = markdown.rows_between_bars(chain(head, lines))
        return table_of(name, rows, wanted, layout.header, on_broken=on_broken)
    first_line = head[0] if head else ""
    is_fenced = markdown.is_fence(first_line)
    hint = _EXCEL_HINT.fullmatch(first_line)
    if hint:
        separator = separator or hint[1]
        head[0] = "\n"
    separator = separator or choose_separator(head, wanted, usual, layout.header)
    is_one_column = separator == NO_SEPARATOR

    # Quotes are CSV's only where the file's name, or a header, says that this is CSV.
    if is_one_column and not usual and not _opens_with_header(head[1:] if is_fenced else head, layout, wanted):
        table = read_lines(name, chain(head, lines))
    else:
        splitter = Splitter(
            name,
            separator,
            layout.quotes,
            on_broken,
            quotes_are_usual=separator in ",;" or (is_one_column and usual == ","),
            takes_marks_off=not layout.raw_cells and layout.quotes != "literal",
        )
        splitter.study(head, wanted)
        rows = splitter.rows(chain(head, lines))
        if is_fenced:
            rows = (row for row in rows if not markdown.is_fence(row.source))
        elif is_one_column:
            rows = markdown.without_closing_fence(rows)
        table = table_of(name, rows, wanted, layout.header, on_broken=on_broken)
        table.notes += splitter.notes
        splitter.notes = table.notes  # for what comes up in later rows

    overlooked = overlooked_separator(head) if is_one_column else None
    if overlooked:
        table.notes.append(f"{name}: read as one column, though its lines hold {overlooked!r} alike (see --separator)")
    return table


def read_lines(name: str, lines: Iterable[str]) -> Table:
    """One text a line. An empty line is an empty text, so that results line up with the input."""
    rows = (Row(number, [line.rstrip("\r\n")], line) for number, line in enumerate(lines, start=1))
    return Table(name, ["text"], rows, has_header=False)


def _opens_with_header(head: Sequence[str], layout: Layout, wanted: Wanted) -> bool:
    if layout.header is not None:
        return layout.header
    return named_header(rough_rows(head[:1], NO_SEPARATOR), wanted) is not None
