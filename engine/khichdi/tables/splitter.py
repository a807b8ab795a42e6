"""Cutting the lines of a delimited file into rows of cells, and telling what a quote means in them."""

import csv
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from khichdi.errors import InputError
from khichdi.settings import Quotes
from khichdi.tables import formulas, markdown
from khichdi.tables.broken import BrokenLine, OnBroken
from khichdi.tables.headers import named_header, usual_width
from khichdi.tables.separators import HIDDEN_RETURN, cells_of_up_to, hide_returns, rough_rows
from khichdi.tables.table import LONGEST_TEXT, Row, Wanted


@dataclass
class Splitter:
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
        """Learn the table's width from its first lines, and whether they are padded."""
        rows = rough_rows(head, self.separator)
        if not rows:
            return
        self.width = usual_width(rows)
        header = named_header(rows, wanted)
        first_row = rows[header.at if header else 0]
        later_cells = self._split(head[first_row.line - 1])[1:]
        if later_cells and self.separator != "\t":
            self.is_padded = all(cell.startswith(" ") for cell in later_cells)

    def rows(self, lines: Iterator[str]) -> Iterator[Row]:
        unread: deque[str] = deque()
        number = 1
        read_alone = self._line_reader()
        # The loop runs for every line of a large file, and local names are quicker to look up.
        new_row = tuple.__new__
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
            parts = self._rows_between_returns(line) if len(cells) > width else []
            if parts:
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
        if len(parts) == 1:
            return []
        widths = [len(row.cells) for row in rough_rows(parts, self.separator)]
        return parts if widths == [self.width] * len(parts) else []

    def _split(self, line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if self.is_padded else cells

    def _read_quoted(self, taken: list[str], unread: deque[str], lines: Iterator[str], number: int) -> list[str]:
        """The row that starts with `taken[0]`. Leaves in `taken` the lines that it is made of."""

        def source() -> Iterator[str]:
            yield hide_returns(taken[0])
            while line := unread.popleft() if unread else next(lines, ""):
                taken.append(line)
                yield hide_returns(line)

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
        cells = [cell.replace(HIDDEN_RETURN, "\r") for cell in cells]
        if len(taken) > 1 and self.quotes is None:
            self._check_merged(taken, cells, number)
        return cells

    def _check_merged(self, lines: Sequence[str], cells: Sequence[str], number: int) -> None:
        """For several lines that a quote has made one row."""
        where = f"{self.name}, lines {number} to {number + len(lines) - 1}"
        if self._hides_rows(lines, cells):
            raise InputError(
                f"{where} are either one quoted text or several rows: "
                "give --quotes standard for one text, or --quotes literal for several rows"
            )
        if not self.has_noted_merging and self._are_all_rows(lines):
            self.has_noted_merging = True
            self.notes.append(
                f"{where} are read as one quoted text, though each could be a row: "
                "if its quotes are plain characters, give --quotes literal"
            )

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
        rows = [self._split(opening), *(row.cells for row in rough_rows([following], self.separator))]
        is_prose = any(cell.startswith(" ") for cell in rows[0][1:])
        return self.width > 1 and not is_prose and all(len(cells) >= self.width for cells in rows)
