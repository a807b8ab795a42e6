"""Workbooks and Parquet files, read a few rows at a time."""

import json
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any
from zipfile import ZipFile

from khichdi.data.files import open_bytes, unpacked_name
from khichdi.data.tables.broken import OnBroken
from khichdi.data.tables.grid import named_header, table_of
from khichdi.data.tables.nested import Fields
from khichdi.data.tables.table import SAMPLE_ROWS, Row, Table, Wanted, spell
from khichdi.errors import InputError
from khichdi.settings import Layout
from khichdi.storage.files import naming

LARGEST_WORKBOOK = 2**31  # bytes, unpacked


def read_workbook(path: Path, layout: Layout, wanted: Wanted, closer: ExitStack, on_broken: OnBroken) -> Table:
    import openpyxl

    file = _seekable(path, closer)
    with _readable(path, "an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        with ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
                raise InputError(f"{path} unpacks to over {LARGEST_WORKBOOK >> 30} GB: save it as CSV")
        book = closer.enter_context(closing(openpyxl.load_workbook(file, read_only=True, data_only=True)))
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    chosen = layout.sheet or _choose_sheet(path, sheets, wanted)
    if chosen not in sheets:
        raise InputError(f"{path} has no sheet {chosen!r}: give --sheet one of {', '.join(sheets)}")
    table = table_of(str(path), _sheet_rows(path, sheets[chosen]), wanted, layout.header, "row", on_broken)
    if len(sheets) > 1 and not layout.sheet:
        table.notes.append(f"{path}: reading the sheet {chosen!r} (--sheet chooses another)")
    return table


def read_parquet(path: Path, closer: ExitStack) -> Table:
    import pyarrow.parquet

    from khichdi.data.tables.times import cells_of

    opened = _seekable(path, closer)  # pyarrow would take some file names for network addresses
    with _readable(path, "a Parquet file"):
        file = pyarrow.parquet.ParquetFile(opened, buffer_size=2**20, pre_buffer=False)
        schema = file.schema_arrow

    def cells(batch_rows: int = 2000) -> Iterator[list[Any]]:
        with _readable(path, "a Parquet file"):
            for batch in file.iter_batches(batch_rows):
                yield from map(list, zip(*map(cells_of, batch.columns), strict=True))

    fields = Fields()
    for row in islice(cells(SAMPLE_ROWS), SAMPLE_ROWS) if any(map(pyarrow.types.is_nested, schema.types)) else []:
        fields.add(zip(schema.names, row, strict=True))
    rows = (Row(number, row) for number, row in enumerate(cells(), start=1))
    table = Table(str(path), schema.names, rows, unit="row", types=schema.types, class_names=_class_names(schema))
    return table.with_fields(fields)


def _class_names(schema: Any) -> dict[int, list[str]]:
    """Hugging Face's `datasets` stores a class as a number, and the names in the file's metadata."""
    names = {}
    for at, column in enumerate(schema.names):
        with suppress(KeyError, TypeError, ValueError, AttributeError, IndexError):  # any other metadata has no names
            feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)  # a list of classes
            names[at] = list(map(str, feature["names"]))
    return names


def _seekable(path: Path, closer: ExitStack) -> IO[bytes]:
    """Both formats are read from their end, so a compressed file is first unpacked into a temporary one."""
    file = closer.enter_context(open_bytes(path))
    if unpacked_name(path) == path:
        return file
    copy = closer.enter_context(TemporaryFile())  # noqa: SIM115 (`closer` closes it)
    with naming(f"the unpacked copy of {path} in {gettempdir()}"), open(copy.fileno(), "wb", closefd=False) as writer:
        while block := file.read(2**20):
            if writer.tell() + writer.write(block) > LARGEST_WORKBOOK:
                raise InputError(f"{path} unpacks to over {LARGEST_WORKBOOK >> 30} GB: unpack it first")
    copy.seek(0)
    return copy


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
