"""Writing a table batch by batch, in the format that its file's name asks for."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, time
from itertools import chain
from math import isnan
from pathlib import Path
from tempfile import gettempdir
from typing import Any, TextIO
from zipfile import ZIP_DEFLATED, ZipFile

from khichdi.errors import InputError
from khichdi.settings import Format
from khichdi.storage.files import is_special, naming, replacing
from khichdi.tables import formulas
from khichdi.tables.files import STANDARD_STREAM, unpacked_name
from khichdi.tables.forms import SheetForm
from khichdi.tables.reading import FORMATS
from khichdi.tables.table import spell
from khichdi.tables.workbook import SHEET_ROWS

Batches = Iterable[list[Any]]  # a row is a sequence of cells or, for JSON, may be a finished record
KEYED = ("json", "jsonl", "parquet")  # the formats that name their columns without a header row
_SHEET_CELL = 32_767  # Excel's limit
_SHORT_CELL = 20
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def output_format(path: Path, given: Format | None = None) -> Format:
    if unpacked_name(path) != path:
        raise InputError(f"khichdi writes no {path.suffix} files: leave out --out, and compress standard output")
    by_name = FORMATS.get(path.suffix.lower())
    if given and by_name not in (None, given):
        raise InputError(f"the name {path} says {by_name}, and --out-format says {given}: change one")
    if not (given or by_name or path == STANDARD_STREAM or is_special(path)):
        raise InputError(f"the name {path} must end in .csv, .tsv, .xlsx, .json, .jsonl or .parquet")
    return given or by_name or "csv"


def write_table(
    path: Path,
    columns: Sequence[str],
    batches: Batches,
    types: Sequence[Any] = (),
    *,
    form: Format | None = None,
    header: bool = True,
    line_end: str = "\r\n",
    raw_cells: bool = False,
    to_fill_in: SheetForm | None = None,
) -> None:
    """To a file, whole or not at all; or to standard output if the path is "-", as CSV unless `form` is given.

    `types` are for Parquet: an Arrow type or its name for each column, or None for text. `line_end` is for CSV and TSV,
    as is `raw_cells`, which leaves a text that a spreadsheet would run as it is. `to_fill_in` is for a workbook.
    """
    form = output_format(path, form)
    if form in KEYED and len(set(columns)) < len(columns):
        raise InputError(f"{form} cannot hold two columns of one name: write CSV or xlsx")
    rows = batches
    if header and form not in KEYED:
        rows = chain([[list(columns)]], batches)
    if form in ("xlsx", "parquet"):
        with replacing(path) as draft:
            if form == "xlsx":
                _write_workbook(draft, rows, path, to_fill_in)
            else:
                _write_parquet(draft, columns, rows, types or [None] * len(columns))
        return
    with _text_output(path) as file:
        if form in KEYED:
            _write_json(file, columns, rows, as_list=form == "json")
        else:
            separator = "\t" if form == "tsv" else ","
            marks_formulas = not raw_cells and formulas.is_saved(file)
            for batch in filter(None, rows):
                file.write(_delimited(batch, separator, line_end, marks_formulas=marks_formulas))
                file.flush()


def _delimited(rows: list[list[Any]], separator: str, line_end: str, *, marks_formulas: bool = False) -> str:
    """What `csv` would write. That looks at each character in turn, which takes longer than to score the rows."""
    columns = [spelled(cells) for cells in zip(*rows, strict=True)]
    if marks_formulas:
        columns = [formulas.marked(cells) for cells in columns]
    columns = [_quoted(cells, separator) for cells in columns]
    if len(columns) == 1:  # a blank line would be no row
        columns = [[cell or '""' for cell in columns[0]]]
    return line_end.join([*map(separator.join, zip(*columns, strict=True)), ""])


def spelled(cells: Sequence[Any]) -> Sequence[str]:
    """A column as a delimited file has it, before any quotes."""
    kinds = set(map(type, cells))
    if kinds == {float} and not isnan(sum(cells)):
        return list(map(repr, cells))
    if kinds == {str}:
        return cells
    return ["" if cell is None else _flat(cell) for cell in cells]


def _quoted(cells: Sequence[str], separator: str) -> Sequence[str]:
    # A column whose first cell is short is likely of labels or numbers, for which one look at all is quicker.
    if len(cells[0]) < _SHORT_CELL:
        whole = "".join(cells)
        if not any(mark in whole for mark in (separator, '"', "\r", "\n")):
            return cells
    return [
        '"' + cell.replace('"', '""') + '"'
        if separator in cell or '"' in cell or "\n" in cell or "\r" in cell
        else cell
        for cell in cells
    ]


@contextmanager
def _text_output(path: Path) -> Iterator[TextIO]:
    # Half an emoji has no UTF-8 form. It is written as the JSON escape that it came as.
    options: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    if path == STANDARD_STREAM:
        sys.stdout.reconfigure(**options)  # type: ignore[union-attr]
        yield sys.stdout
    else:
        with replacing(path) as draft, draft.open("w", **options) as file:
            yield file


def _write_json(file: TextIO, columns: Sequence[str], batches: Batches, *, as_list: bool) -> None:
    strict = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=spell).encode

    def encode(row: Any) -> str:
        record = row if isinstance(row, dict) else dict(zip(columns, row, strict=True))
        try:
            return strict(record)
        except ValueError:  # JSON has no NaN or infinity, so each becomes null
            return strict(json.loads(json.dumps(record, default=spell), parse_constant=lambda _: None))

    if as_list:
        file.write("[\n")
    before = ""
    for batch in filter(None, batches):
        if as_list:
            file.write(before + ",\n".join(map(encode, batch)))
            before = ",\n"
        else:
            file.write("\n".join(map(encode, batch)) + "\n")
        file.flush()
    if as_list:
        file.write("\n]\n")


def _write_workbook(draft: Path, batches: Batches, path: Path, to_fill_in: SheetForm | None) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    if to_fill_in:
        to_fill_in.lay_out(book, sheet)

    def cell_of(value: Any, number: int) -> Any:
        is_plain_time = isinstance(value, date | time) and getattr(value, "tzinfo", None) is None
        # A sheet keeps 15 digits of a number, which would change a long id.
        if is_plain_time or (isinstance(value, int | float) and abs(value) < 10**15):
            return value
        text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", _flat(value))
        if len(text.encode("utf-16-le")) > 2 * _SHEET_CELL:
            limit = f"{_SHEET_CELL:,} characters, Excel's limit, in which an emoji counts as two"
            raise InputError(f"row {number} has a cell of over {limit}: write CSV")
        cell = WriteOnlyCell(sheet, text or None)
        cell.data_type = "s"  # never a formula
        return cell

    try:
        with naming(f"{path} (its draft in {gettempdir()})"):
            for number, row in enumerate(chain.from_iterable(batches), start=1):
                if number > SHEET_ROWS:
                    raise InputError(f"a sheet holds {SHEET_ROWS:,} rows: write CSV or Parquet")
                cells = [cell_of(value, number) for value in row]
                if to_fill_in:
                    cells[to_fill_in.prose].alignment = Alignment(wrap_text=True)
                sheet.append(cells)
            sheet.close()
    except BaseException:
        # Left open, the sheet's two streams would each print a traceback when they are collected.
        for _ in range(2):
            with suppress(Exception):
                sheet.close()
        raise
    # `book.save` leaves the archive open after a failure. Given a name, ZipFile would open a pipe twice.
    with draft.open("wb") as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        ExcelWriter(book, archive).save()


def _write_parquet(path: Path, columns: Sequence[str], batches: Batches, types: Sequence[Any]) -> None:
    import pyarrow.parquet

    def text_of(cell: Any) -> bytes | None:
        return None if cell is None else _flat(cell).encode(errors="backslashreplace")

    schema = pyarrow.schema(
        [(name, "string" if kind is None else kind) for name, kind in zip(columns, types, strict=True)]
    )
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in filter(None, batches):
            cells = zip(zip(*batch, strict=True), types, strict=True)
            arrays = [list(map(text_of, column) if kind is None else column) for column, kind in cells]
            writer.write_batch(pyarrow.record_batch(arrays, schema=schema))


def _flat(cell: Any) -> str:
    if type(cell) is str:
        return cell
    return json.dumps(cell, ensure_ascii=False, default=spell) if isinstance(cell, dict | list) else spell(cell)
