"""Parquet files, read a few rows at a time."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from khichdi.errors import InputError
from khichdi.tables.binary import readable, seekable
from khichdi.tables.nested import Fields
from khichdi.tables.table import Row, Table, first_rows

_KIND = "a Parquet file"
_BATCH_ROWS = 128
_BATCH_BYTES = 2**22
_PAGE_ROWS = 1024  # writers look at a page's size only this often, and a page is unpacked whole
_LARGEST_PAGE = 2**27  # bytes


def read_parquet(path: Path, closer: ExitStack) -> Table:
    import pyarrow.parquet

    opened = seekable(path, closer)  # pyarrow would take some file names for network addresses
    with readable(path, _KIND):
        file = pyarrow.parquet.ParquetFile(opened, buffer_size=2**20, pre_buffer=False)
        schema = file.schema_arrow
        _check_pages(path, file.metadata)
    fields = Fields()
    if any(map(pyarrow.types.is_nested, schema.types)):
        for row in first_rows(_rows(path, file)):
            fields.add(zip(schema.names, row.cells, strict=True))
    rows = _rows(path, file)
    table = Table(str(path), schema.names, rows, unit="row", types=schema.types, class_names=_class_names(schema))
    return table.with_fields(fields)


def _rows(path: Path, file: Any) -> Iterator[Row]:
    """Batches grow from one row while they stay small. A cell that recurs is stored once, so the file cannot say."""
    from khichdi.tables.times import cells_of

    number = 0
    new_row = tuple.__new__
    with readable(path, _KIND):
        for batch in file.iter_batches(1, use_threads=False):
            rows_that_fit = _BATCH_BYTES * len(batch) // max(batch.get_total_buffer_size(), 1)
            file.reader.set_batch_size(max(1, min(rows_that_fit, 2 * len(batch), _BATCH_ROWS)))
            for cells in zip(*map(cells_of, batch.columns), strict=True):
                number += 1
                yield new_row(Row, (number, list(cells), "", None))  # without the cost of `Row`'s call


def _check_pages(path: Path, metadata: Any) -> None:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        rows = min(group.num_rows, _PAGE_ROWS)
        size = group.total_byte_size * rows // max(group.num_rows, 1)
        if size > _LARGEST_PAGE:
            raise InputError(
                f"{path} holds {size >> 20:,} MB in {rows:,} of its rows, and the limit is {_LARGEST_PAGE >> 20} MB: "
                "save it without its widest column, in smaller row groups, or as JSON Lines"
            )


def _class_names(schema: Any) -> dict[int, list[str]]:
    """Hugging Face's `datasets` stores a class as a number, and the names in the file's metadata."""
    names = {}
    for at, column in enumerate(schema.names):
        with suppress(KeyError, TypeError, ValueError, AttributeError, IndexError):  # any other metadata has no names
            feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)  # a list of classes
            names[at] = list(map(str, feature["names"]))
    return names
