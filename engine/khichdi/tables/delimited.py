"""CSV, TSV and the like: which separator a file has, and what a quote means in it."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import chain

from khichdi.errors import InputError
from khichdi.settings import Layout, Quotes
from khichdi.tables import formulas, markdown
from khichdi.tables.broken import BrokenLine, OnBroken
from khichdi.tables.files import LONGEST_LINE
from khichdi.tables.grid import MOST_COLUMNS, named_header, table_of, usual_width
from khichdi.tables.table import LONGEST_TEXT, Row, Table, Wanted, first_of

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\udfff"  # half a character, which no decoded file holds
# `csv` refuses a carriage return in an unquoted cell, so it is given another half of a character in its place.
_INNER_RETURN, _HIDDEN_RETURN = re.compile(r"\r(?=[^\r\n])"), "\udffe"
_MOST, _NEARLY_ALL = 0.7, 0.9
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
    is_fenced = bool(head) and markdown.is_fence(head[0])
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        head[0], separator = "\n", separator or hint[1]
    separator = separator or _choose_separator(head, wanted, usual, layout.header)
    is_one_column = separator == _NO_SEPARATOR
    # Quotes are CSV's only where the file's name, or a header, says that this is CSV.
    if is_one_column and not usual and not _opens_with_header(head[is_fenced:], layout, wanted):
        table = read_lines(name, chain(head, lines))
    else:
        quotes_are_usual = separator in ",;" or (is_one_column and usual == ",")
        splitter = _Splitter(name, separator, layout.quotes, on_broken, quotes_are_usual)
        splitter.takes_marks_off = not layout.raw_cells and layout.quotes != "literal"
        splitter.study(head, wanted)
        rows = splitter.rows(chain(head, lines))
        if is_fenced:
            rows = (row for row in rows if not markdown.is_fence(row.source))
        elif is_one_column:
            rows = markdown.without_closing_fence(rows)
        table = table_of(name, rows, wanted, layout.header, on_broken=on_broken)
        table.notes += splitter.notes
        splitter.notes = table.notes  # for what comes up in later rows
    if is_one_column and len(head) > 1 and (regular := _regular_separator(head, _SEPARATORS, _NEARLY_ALL)):
        table.notes.append(f"{name}: read as one column, though its lines hold {regular!r} alike (see --separator)")
    return table


@contextmanager
def cells_of_up_to(characters: int) -> Iterator[None]:
    """`csv`'s limit is the whole process's, so it is raised only within the block."""
    before = csv.field_size_limit(max(csv.field_size_limit(), characters))
    try:
        yield
    finally:
        csv.field_size_limit(before)


def read_lines(name: str, lines: Iterable[str]) -> Table:
    """One text a line. An empty line is an empty text, so that results line up with the input."""
    rows = (Row(number, [line.rstrip("\r\n")], line) for number, line in enumerate(lines, start=1))
    return Table(name, ["text"], rows, has_header=False)


def _opens_with_header(head: Sequence[str], layout: Layout, wanted: Wanted) -> bool:
    if layout.header is not None:
        return layout.header
    return named_header(_rough_rows(head[:1], _NO_SEPARATOR), wanted) is not None


def _choose_separator(head: Sequence[str], wanted: Wanted, usual: str | None, header: bool | None) -> str:
    candidates = list(dict.fromkeys((usual or "\t") + _SEPARATORS))
    headers = {}
    for each in [] if header is False else [_NO_SEPARATOR, *candidates]:
        rows = _rough_rows(head, each)
        if named := named_header(rows, wanted):
            below = rows[named.at + 1 :]
            is_split_alike = sum(len(row.cells) > 1 for row in below) > len(below) / 2
            if each == _NO_SEPARATOR or named.hits > 1 or is_split_alike or not below:
                headers[each] = named.hits, named.width
    if headers:
        return max(headers, key=headers.__getitem__)
    if wanted.labelled or header:
        return _regular_separator(head, candidates, _MOST) or (usual if wanted.labelled else None) or _NO_SEPARATOR
    # Commas and semicolons are also prose. With nothing else to go by, only the file's name makes them separators.
    return _regular_separator(head, [usual or "\t", "\t"], _NEARLY_ALL) or _NO_SEPARATOR


def _regular_separator(head: Sequence[str], candidates: Iterable[str], share: float) -> str | None:
    """The first candidate that cuts this share of the lines into an equal number of cells."""
    for each in candidates:
        if rows := _rough_rows(head, each):
            width, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
            if width > 1 and count >= share * len(rows):
                return each
    return None


def _rough_rows(lines: Sequence[str], separator: str) -> list[Row]:
    """Rows that are good enough to choose a separator. A stray quote loses a few of them, and raises nothing."""
    rows = []
    lines = ["\n" if markdown.is_fence(line) else line for line in lines]
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE):
        reader = csv.reader(map(_hide_returns, lines), delimiter=separator, quoting=quoting, skipinitialspace=True)
        with suppress(csv.Error), cells_of_up_to(LONGEST_LINE):  # a long cell is refused later, by its line
            rows = [Row(reader.line_num, cells[:MOST_COLUMNS]) for cells in reader if "".join(cells).strip()]
        if len(rows) > len(lines) / 4 or _are_of_one_width(rows):
            break
    return rows


def _are_of_one_width(rows: Sequence[Row]) -> bool:
    whole = rows[:-1] if len(rows) > 2 else rows  # the sample may end within the last
    return len(whole) > 1 and len({len(row.cells) for row in whole}) == 1


def _hide_returns(line: str) -> str:
    return _INNER_RETURN.sub(_HIDDEN_RETURN, line)


@dataclass
class _Splitter:
    """Reads quotes in the standard way where that works, and as plain characters where only that does."""

    name: str
    separator: str
    quotes: Quotes | None
    on_broken: OnBroken
    quotes_are_usual: bool
    width: int = 1
    is_padded: bool = False  # a space follows every separator
    takes_marks_off: bool = False  # those that keep a cell from being a formula
    notes: list[str] = field(default_factory=list)
    has_noted_merging: bool = False

    def study(self, head: Sequence[str], wanted: Wanted) -> None:
        if rows := _rough_rows(head, self.separator):
            self.width = usual_width(rows)
            header = named_header(rows, wanted)
            first = self._split(head[rows[header.at if header else 0].line - 1])
            self.is_padded = self.separator != "\t" and len(first) > 1 and all(cell[:1] == " " for cell in first[1:])

    def rows(self, lines: Iterator[str]) -> Iterator[Row]:
        unread: deque[str] = deque()
        number, new_row, read_alone = 1, tuple.__new__, self._line_reader()
        separator, width, is_padded = self.separator, self.width, self.is_padded
        mark, takes_marks_off = formulas.MARK, self.takes_marks_off
        while line := unread.popleft() if unread else next(lines, ""):
            if '"' in line and self.quotes != "literal":
                cells = read_alone(line)
            else:
                cells = self._split(line) if is_padded else line.rstrip("\r\n").split(separator)
            if len(cells) == width and cells[0].strip():
                if mark in line and takes_marks_off:
                    cells = formulas.unmarked(cells)
                yield new_row(Row, (number, cells, line, None))  # the usual row, without the cost of `Row`'s call
                number += 1
                continue
            taken = [line]
            if not cells:
                try:
                    cells = self._read_quoted(taken, unread, lines, number)
                except BrokenLine as error:  # the lines that its quote ran over are rows again
                    self.on_broken(error)
                    unread.extendleft(reversed(taken[1:]))
                    number += 1
                    continue
                line = "".join(taken)
            if len(cells) > self.width and (parts := self._rows_between_returns(line)):
                unread.extendleft(reversed(parts))
                continue
            if self._has_content(cells, line):
                yield Row(number, formulas.unmarked(cells) if takes_marks_off else cells, line)
            number += len(taken)

    def _has_content(self, cells: Sequence[str], line: str) -> bool:
        if self.width == 1:  # pandas writes an empty text in a one-column file as "", and that is a row
            return bool("".join(cells).strip()) or line.startswith('""')
        return bool("".join(cells).strip()) and not markdown.is_fence(line)

    def _line_reader(self) -> Callable[[str], list[str]]:
        """It gives the cells of a line whose quotes are standard and all close, and else none, for `_read_quoted`."""
        waiting: list[str] = []
        reader = csv.reader(
            iter(waiting.pop, ""), delimiter=self.separator, strict=True, skipinitialspace=self.is_padded
        )

        def read(line: str) -> list[str]:
            waiting[:] = [line]
            try:
                return next(reader)
            except (csv.Error, IndexError):  # the latter if it asks for another line
                return []

        return read

    def _rows_between_returns(self, line: str) -> list[str]:
        """The line's parts, if each carriage return in it ends a whole row."""
        parts = [f"{part}\r" for part in line.rstrip("\r\n").split("\r")]
        widths = [len(row.cells) for row in _rough_rows(parts, self.separator)] if parts[1:] else []
        return parts if widths == [self.width] * len(parts) else []

    def _split(self, line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if self.is_padded else cells

    def _read_quoted(self, taken: list[str], unread: deque[str], lines: Iterator[str], number: int) -> list[str]:
        """The row that starts with `taken[0]`. Leaves in `taken` the lines that it is made of."""

        def source() -> Iterator[str]:
            yield _hide_returns(taken[0])
            while line := unread.popleft() if unread else next(lines, ""):
                taken.append(line)
                yield _hide_returns(line)

        reader = csv.reader(source(), delimiter=self.separator, strict=True, skipinitialspace=self.is_padded)
        try:
            # The limit is for a quote that never closes. A cell that is in memory already is read as any other.
            with cells_of_up_to(len(taken[0])) if len(taken[0]) > LONGEST_TEXT else nullcontext():
                cells = next(reader)
        except csv.Error as error:
            # A comma file that opens a quote and never closes it has more likely been cut off.
            is_plain = not self.quotes_are_usual or len(taken) == 1 or self._are_rows(taken[0], taken[1])
            if self.quotes is None and is_plain and self._fits(taken[0]):
                unread.extendleft(reversed(taken[1:]))
                del taken[1:]
                return self._split(taken[0])
            cause = f"is over {LONGEST_TEXT:,} characters long" if "limit" in str(error) else "does not close properly"
            raise BrokenLine(
                f"{self.name}, line {number}: a quoted cell {cause}: "
                "correct it, or give --quotes literal if quotes are plain characters here",
                taken[0],
            ) from None
        cells = [cell.replace(_HIDDEN_RETURN, "\r") for cell in cells]
        if len(taken) > 1 and self.quotes is None and self._hides_rows(taken, cells):
            raise InputError(
                f"{self.name}, lines {number} to {number + len(taken) - 1} are either one quoted text or "
                "several rows: give --quotes standard for one text, or --quotes literal for several rows"
            )
        if len(taken) > 1 and self.quotes is None and not self.has_noted_merging and self._are_all_rows(taken):
            self.has_noted_merging = True
            self.notes.append(
                f"{self.name}, lines {number} to {number + len(taken) - 1} are read as one quoted text, though each "
                "could be a row: if its quotes are plain characters, give --quotes literal"
            )
        return cells

    def _are_all_rows(self, lines: Sequence[str]) -> bool:
        """Whether each is a whole row if quotes are plain characters. A comma with a space after it is prose."""
        rows = list(map(self._split, lines))
        is_prose = any(cell.startswith(" ") for cells in rows for cell in cells[1:])
        return self.width > 1 and not is_prose and all(len(cells) == self.width for cells in rows)

    def _fits(self, line: str) -> bool:
        cells = self._split(line)
        return not line.strip() or (len(cells) >= self.width and not "".join(cells[self.width :]).strip())

    def _hides_rows(self, lines: Sequence[str], cells: Sequence[str]) -> bool:
        """Whether these lines, which standard quoting reads as one row of `cells`, could be rows themselves."""
        if self.quotes_are_usual:  # valid CSV is taken at its word
            return len(cells) < self.width and all(map(self._fits, lines))
        return self.width == 1 or any(self.separator in cell and ("\n" in cell or "\r" in cell) for cell in cells)

    def _are_rows(self, opening: str, following: str) -> bool:
        """Whether a line that opens a quote is a whole row, as is the next. A comma with a space after it is prose."""
        rows = [self._split(opening), *(row.cells for row in _rough_rows([following], self.separator))]
        is_prose = any(cell.startswith(" ") for cell in rows[0][1:])
        return self.width > 1 and not is_prose and all(len(cells) >= self.width for cells in rows)
