"""CSV, TSV and their kin: which separator a file has, and what a quote means in it."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from khichdi.data.tables.grid import is_number, named_header, table_of, usual_width
from khichdi.data.tables.table import LONGEST_TEXT, SAMPLE_ROWS, Layout, Row, Table, Wanted
from khichdi.errors import InputError
from khichdi.options import Quotes

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\udfff"  # half a character, which no decoded file holds
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))


def read_delimited(name: str, lines: Iterator[str], layout: Layout, wanted: Wanted, usual: str | None) -> Table:
    """`usual` is the separator that the file's name suggests, if it suggests one."""
    head = list(islice(lines, SAMPLE_ROWS))
    separator = layout.separator
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        head[0], separator = "\n", separator or hint[1]
    separator = separator or _choose_separator(head, wanted, usual, layout.header)
    if separator == _NO_SEPARATOR and not usual:
        return read_lines(name, chain(head, lines), layout, wanted)
    quotes = layout.quotes or ("literal" if usual == "\t" and separator == _NO_SEPARATOR else None)
    splitter = _Splitter(name, separator, quotes)
    splitter.study(head, wanted)
    return table_of(name, splitter.rows(chain(head, lines)), wanted, layout.header)


def read_lines(name: str, lines: Iterable[str], layout: Layout, wanted: Wanted) -> Table:
    """One text a line. An empty line is an empty text, so that results line up with the input."""
    rows = (Row(number, [line.rstrip("\r\n")]) for number, line in enumerate(lines, start=1))
    table = Table(name, ["text"], rows, has_header=False)
    if layout.header or (layout.header is None and named_header(table.sample[:1], wanted) == 0):
        return Table(name, next(table.rows, Row(0, ["text"])).cells, table.rows)
    return table


def _choose_separator(head: Sequence[str], wanted: Wanted, usual: str | None, header: bool | None) -> str:
    candidates = list(dict.fromkeys((usual or "\t") + _SEPARATORS))
    samples = {each: _rough_rows(head, each) for each in [_NO_SEPARATOR, *candidates]}
    if header is not False:
        found = {each: at for each, rows in samples.items() if (at := named_header(rows, wanted)) is not None}
        if found:
            return min(found, key=lambda each: samples[each][found[each]].line)
    # Commas and semicolons are also prose. With no header to go by, they separate only where they must.
    for each in candidates if wanted.labelled or header else dict.fromkeys([usual or "\t", "\t"]):
        if rows := samples[each]:
            width, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
            if width > 1 and count >= (0.8 if wanted.labelled else 0.95) * len(rows) - (len(rows) > 10):
                return each
    return usual if usual and wanted.labelled else _NO_SEPARATOR


def _rough_rows(lines: Sequence[str], separator: str) -> list[Row]:
    """Good enough to judge a separator by: a quote that goes wrong costs a few rows and no error."""
    rows = []
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE):
        reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)
        with suppress(csv.Error):
            rows = [Row(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
        if len(rows) > len(lines) / 4:
            break
    return rows


@dataclass
class _Splitter:
    """Reads quotes in the standard way where that works, and as plain characters where only that does."""

    name: str
    separator: str
    quotes: Quotes | None
    width: int = 1
    is_padded: bool = False  # a space follows every separator
    familiar: set[tuple[int, str]] = field(default_factory=set)  # (column, cell), seen more than once

    def study(self, head: Sequence[str], wanted: Wanted) -> None:
        if rows := _rough_rows(head, self.separator):
            self.width = usual_width(rows)
            seen = Counter(pair for row in rows for pair in enumerate(row.cells))
            self.familiar = {pair for pair, count in seen.items() if count > 1 and pair[1]}
            first = self._split(head[rows[named_header(rows, wanted) or 0].line - 1])
            self.is_padded = self.separator != "\t" and len(first) > 1 and all(cell[:1] == " " for cell in first[1:])

    def rows(self, lines: Iterator[str]) -> Iterator[Row]:
        unread: deque[str] = deque()
        number = 1
        while line := unread.popleft() if unread else next(lines, ""):
            taken = [line]
            if '"' not in line or self.quotes == "literal":
                cells = self._split(line)
            else:
                cells = self._read_quoted(taken, unread, lines, number)
            # pandas writes an empty text in a one-column file as "", and that is a row.
            if "".join(cells).strip() or (self.width == 1 and line.startswith('""')):
                yield Row(number, cells)
            number += len(taken)

    def _split(self, line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if self.is_padded else cells

    def _read_quoted(self, taken: list[str], unread: deque[str], lines: Iterator[str], number: int) -> list[str]:
        """The row that starts with `taken[0]`. Leaves in `taken` the lines that it is made of."""

        def source() -> Iterator[str]:
            yield taken[0]
            while line := unread.popleft() if unread else next(lines, ""):
                taken.append(line)
                yield line

        try:
            cells = next(csv.reader(source(), delimiter=self.separator, strict=True, skipinitialspace=self.is_padded))
        except csv.Error as error:
            # A comma file that opens a quote and never closes it has more likely been cut off.
            is_plain = self.separator == "\t" or len(taken) == 1 or self._looks_like_a_row(taken[0], taken[1])
            if self.quotes is None and is_plain and self._fits(taken[0]):
                unread.extendleft(reversed(taken[1:]))
                del taken[1:]
                return self._split(taken[0])
            cause = f"is over {LONGEST_TEXT:,} characters long" if "limit" in str(error) else "does not close properly"
            raise InputError(
                f"{self.name}, line {number}: a quoted cell {cause}: "
                "mend it, or give --quotes literal if quotes are plain characters here"
            ) from None
        is_ambiguous = len(taken) > 1 and self.width > 1 and self.quotes is None and all(map(self._fits, taken))
        if is_ambiguous and (self.separator == "\t" or self._looks_like_a_row(taken[0], taken[-1])):
            raise InputError(
                f"{self.name}, lines {number} to {number + len(taken) - 1} are either one quoted text or "
                "several rows: give --quotes standard for one text, or --quotes literal for several rows"
            )
        return cells

    def _fits(self, line: str) -> bool:
        cells = self._split(line)
        return not line.strip() or (len(cells) >= self.width and not "".join(cells[self.width :]).strip())

    def _looks_like_a_row(self, opening: str, closing: str) -> bool:
        """Whether labels or numbers stand inside the quotes, in the columns where other rows have them."""
        inside = [(at, cell) for at, cell in enumerate(self._split(opening)) if at == self.width - 1]
        inside += list(enumerate(self._split(closing)))[:1]
        return any(pair in self.familiar or is_number(pair[1]) for pair in inside)
