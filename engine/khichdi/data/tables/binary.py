"""Workbooks and Parquet files, read a few rows at a time."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from khichdi.data.tables.grid import named_header, table_of
from khichdi.data.tables.table import SAMPLE_ROWS, Row, Table, Wanted, spell
from khichdi.errors import InputError
from khichdi.settings import Layout

LARGEST_WORKBOOK = 2**31  # bytes, unpacked


def read_workbook(path: Path, layout: Layout, wanted: Wanted, closer: ExitStack) -> Table:
    import openpyxl

    with _readable(path, "an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
                raise InputError(f"{path} unpacks to over {LARGEST_WORKBOOK >> 30} GB: save it as CSV")
        file = closer.enter_context(path.open("rb"))
        book = closer.enter_context(closing(openpyxl.load_workbook(file, read_only=True, data_only=True)))
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    chosen = layout.sheet or _choose_sheet(path, sheets, wanted)
    if chosen not in sheets:
        raise InputError(f"{path} has no sheet {chosen!r}: give --sheet one of {', '.join(sheets)}")
    table = table_of(str(path), _sheet_rows(path, sheets[chosen]), wanted, layout.header, "row")
    if len(sheets) > 1 and not layout.sheet:
        table.notes.append(f"{path}: reading the sheet {chosen!r} (--sheet chooses another)")
    return table


def read_parquet(path: Path, closer: ExitStack) -> Table:
    import pyarrow.parquet

    with _readable(path, "a Parquet file"):
        # An open file, since pyarrow would take some names for addresses on a network.
        file = pyarrow.parquet.ParquetFile(closer.enter_context(path.open("rb")), buffer_size=2**20, pre_buffer=False)

    def cells() -> Iterator[list[Any]]:
        with _readable(path, "a Parquet file"):
            for batch in file.iter_batches(2000):
                yield from map(list, zip(*(column.to_pylist() for column in batch.columns), strict=True))

    rows = (Row(number, row) for number, row in enumerate(cells(), start=1))
    return Table(str(path), file.schema_arrow.names, rows, unit="row", types=file.schema_arrow.types)


def _choose_sheet(path: Path, sheets: dict[str, Any], wanted: Wanted) -> str:
    samples = {title: list(islice(_sheet_rows(path, sheet), SAMPLE_ROWS)) for title, sheet in sheets.items()}
    filled = [title for title in sheets if samples[title] and sheets[title].sheet_state == "visible"]
    likely = [title for title in filled if named_header(samples[title], wanted) is not None] or filled
    if not likely:
        raise InputError(f"{path} is empty")
    if len(likely) > 1:
        raise InputError(f"{path} has several sheets that could be meant: give --sheet one of {', '.join(likely)}")
    return likely[0]


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs write a wrong size, which would hide rows
    with _readable(path, "an xlsx workbook"):
        for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
            if any(spell(cell).strip() for cell in cells):
                yield Row(number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells])


@contextmanager
def _readable(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged file fails in the zip, XML and Arrow layers, each in its own way
        raise InputError(f"{path} is damaged or is not {kind}: save it again, or see --format") from error
