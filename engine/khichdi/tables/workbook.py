"""Excel workbooks, read a few rows at a time."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from khichdi.errors import InputError
from khichdi.runtime.packages import require
from khichdi.settings import Layout
from khichdi.tables.binary import LARGEST_UNPACKED, readable, seekable
from khichdi.tables.broken import OnBroken
from khichdi.tables.files import MOST_PACKING
from khichdi.tables.grid import table_of
from khichdi.tables.headers import named_header
from khichdi.tables.table import Row, Table, Wanted, first_rows, spell

SHEET_ROWS = 1_048_576  # Excel's limit
_SMALL = 2**25  # bytes, unpacked; so few fit in memory whatever they hold
_KIND = "an xlsx workbook"
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')


def read_workbook(path: Path, layout: Layout, wanted: Wanted, closer: ExitStack, on_broken: OnBroken) -> Table:
    book = _Workbook(path, closer)
    chosen = layout.sheet or _choose_sheet(book, wanted)
    if chosen not in book.sheets:
        raise InputError(f"{path} has no sheet {chosen!r}: give --sheet one of {', '.join(book.sheets)}")
    table = table_of(str(path), book.rows(chosen), wanted, layout.header, "row", on_broken)
    visible = [sheet for sheet in book.sheets.values() if sheet.sheet_state == "visible"]
    if len(visible) > 1 and not layout.sheet:
        table.notes.append(f"{path}: reading the sheet {chosen!r} (--sheet chooses another)")
    return table


class _Workbook:
    """openpyxl gives either formulas or their stored values. The values are loaded only if there is a formula."""

    def __init__(self, path: Path, closer: ExitStack) -> None:
        require("openpyxl")
        self.path = path
        self._closer = closer
        self._file = seekable(path, closer)
        with readable(path, _KIND), ZipFile(self._file) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
            settings = archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""
        self._is_calculated = not _NEVER_CALCULATED.search(settings)
        self.sheets = self._load(stored_values=False)

    def rows(self, title: str) -> Iterator[Row]:
        stored_rows = self._stored_rows(title)
        with readable(self.path, _KIND):
            for number, cells in enumerate(self.sheets[title].iter_rows(), start=1):
                if number > SHEET_ROWS:
                    raise InputError(f"{self.path} has a row past Excel's last, {SHEET_ROWS:,}: save it as CSV")
                values = [cell.value for cell in cells]
                if any(cell.data_type == "f" for cell in cells):
                    stored = next(row for stored_number, row in stored_rows if stored_number == number)
                    values = list(map(self._value, values, stored))
                if any(spell(value).strip() for value in values):
                    yield Row(number, list(map(_unescaped, values)))

    def _value(self, written: Any, stored: Any) -> Any:
        """pandas takes any text that starts with = for a formula, and stores no value for it, or 0."""
        is_missing = stored.value is None or (stored.value == 0 and not self._is_calculated)
        return written if is_missing and stored.data_type == "n" and isinstance(written, str) else stored.value

    def _stored_rows(self, title: str) -> Iterator[tuple[int, Any]]:
        yield from enumerate(self._stored_sheets[title].iter_rows(), start=1)

    @cached_property
    def _stored_sheets(self) -> dict[str, Any]:
        return self._load(stored_values=True)

    def _load(self, *, stored_values: bool) -> dict[str, Any]:
        import openpyxl

        with readable(self.path, _KIND), warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(self._file, read_only=True, data_only=stored_values)
        self._closer.enter_context(closing(book))
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write a wrong size, which would hide rows
        return {sheet.title: sheet for sheet in book.worksheets}


def _check_size(path: Path, unpacked: int) -> None:
    if unpacked > LARGEST_UNPACKED:
        raise InputError(f"{path} unpacks to over {LARGEST_UNPACKED >> 30} GB: save it as CSV")
    if unpacked > max(_SMALL, MOST_PACKING * path.stat().st_size):
        raise InputError(f"{path} unpacks to {unpacked >> 20:,} MB, over {MOST_PACKING} times its size: save it as CSV")


def _choose_sheet(book: _Workbook, wanted: Wanted) -> str:
    samples = {title: first_rows(book.rows(title)) for title in book.sheets}
    filled = [title for title, sheet in book.sheets.items() if samples[title] and sheet.sheet_state == "visible"]
    likely = [title for title in filled if named_header(samples[title], wanted) is not None] or filled
    if not likely:
        raise InputError(f"{book.path} is empty")
    if len(likely) > 1:
        raise InputError(f"{book.path} has several sheets that could be meant: give --sheet one of {', '.join(likely)}")
    return likely[0]


def _unescaped(value: Any) -> Any:
    """_xD83D__xDD95_ is the two halves of one emoji, which a trip through UTF-16 joins."""
    if not isinstance(value, str) or "_x" not in value:
        return value
    from openpyxl.utils.escape import unescape

    return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
