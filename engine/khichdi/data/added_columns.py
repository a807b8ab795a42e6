"""Writing a table's rows again, with new columns beside them."""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from khichdi.data.columns import named_column
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import OutFormat
from khichdi.tables import Row, Table, fold_name
from khichdi.tables.table import Keep
from khichdi.tables.writing import KEYED, output_format, write_table

ColumnTypes = Mapping[str, Any]  # by name, for Parquet


class ExtendedRows(NamedTuple):
    kept: list[Any]  # what `Keep` gave for each row, end to end
    new_columns: Sequence[Sequence[Any]]


class _Arrangement(NamedTuple):
    """Which columns are written, and how their rows are put together."""

    columns: list[str]
    types: list[Any]
    keep: Keep
    rows_of: Callable[[ExtendedRows], list[Any]]


@dataclass(frozen=True, kw_only=True)
class OutputShape:
    form: OutFormat | None = None  # by default from the file's name
    columns: str | None = None  # names, as a line of CSV
    header: bool = True
    raw_cells: bool = False

    def check(self, path: Path) -> None:
        form = output_format(path, self.form)
        if form in KEYED and not self.header:
            raise InputError(f"{form} has no header row to drop: leave out --no-out-header")

    def is_delimited(self, path: Path) -> bool:
        return output_format(path, self.form) in ("csv", "tsv")

    def write(
        self,
        path: Path,
        table: Table,
        *,
        text_at: int,
        new: ColumnTypes,
        extend: Callable[[Keep], Iterable[ExtendedRows]],
    ) -> None:
        """`extend` reads the table, and gives its rows in batches, with their cells of the `new` columns."""
        for name in new:
            if name in table.columns:
                raise InputError(f"{table.name} already has a column {name!r}: rename or remove it")
        is_json = output_format(path, self.form) in ("json", "jsonl")
        if self.columns is not None:
            names = next(csv.reader([self.columns], skipinitialspace=True), [])
            arrangement = _named_columns(table, new, names)
        elif is_json:
            arrangement = _whole_records(table, new, fills_keys=self.form is None)
        else:
            arrangement = _whole_rows(table, new, text_at)
        write_table(
            path,
            arrangement.columns,
            map(arrangement.rows_of, extend(arrangement.keep)),
            arrangement.types,
            form=self.form,
            header=self.header,
            line_end=self._line_end,
            raw_cells=self.raw_cells,
        )
        if table.late_key and not is_json and self.columns is None:
            note(
                f"{table.name}: keys that appear after the header is written, such as {table.late_key!r}, "
                "are left out: --out-format jsonl keeps them"
            )

    @property
    def _line_end(self) -> str:
        """The tools of a pipeline take a carriage return for part of the last cell."""
        is_for_a_pipeline = self.form is not None or self.columns is not None or not self.header
        return "\n" if is_for_a_pipeline else "\r\n"


def _whole_rows(table: Table, new: ColumnTypes, text_at: int) -> _Arrangement:
    places = list(range(table.width))
    if text_at not in places:  # a nested text is hard to find in its cell's JSON
        places.append(text_at)
    first_new = len(table.columns)
    places += range(first_new, first_new + len(new))
    return _columns_at(table, new, places)


def _whole_records(table: Table, new: ColumnTypes, *, fills_keys: bool) -> _Arrangement:
    """Each JSON record as it came. With `fills_keys`, a key that only other records have is added as null."""
    columns = table.columns[: table.width]
    known_keys = set(map(fold_name, columns))

    def with_every_key(row: Row) -> dict[str, Any]:
        record = dict(zip(columns, row.cells, strict=True))
        if row.record and table.late_key:
            record |= {key: value for key, value in row.record.items() if fold_name(key) not in known_keys}
        return record

    def extended(row: Row, new_cells: Sequence[Any]) -> dict[str, Any]:
        record = with_every_key(row) if row.record is None or fills_keys else row.record
        clashes = record.keys() & new.keys()
        if clashes:
            raise InputError(f"{table.where(row)} already has a key {min(clashes)!r}: rename or remove it")
        return record | dict(zip(new, new_cells, strict=True))

    def rows_of(batch: ExtendedRows) -> list[Any]:
        return list(map(extended, batch.kept, zip(*batch.new_columns, strict=True)))

    return _Arrangement(columns=[*columns, *new], types=[], keep=lambda row: [row], rows_of=rows_of)


def _named_columns(table: Table, new: ColumnTypes, names: Sequence[str]) -> _Arrangement:
    if not table.has_header and not table.sample:  # an empty stream has no columns to check the names against
        return _Arrangement(columns=list(names), types=[None] * len(names), keep=lambda _: [], rows_of=lambda _: [])
    return _columns_at(table, new, [_place_of(table, new, name) for name in names or [""]])


def _place_of(table: Table, new: ColumnTypes, name: str) -> int:
    among_new = Table(table.name, list(new), iter([])).find(name)
    if among_new is not None:
        return len(table.columns) + among_new
    try:
        return named_column(table, name, "--columns")
    except InputError as error:
        raise InputError(f"{error}. The new columns are {', '.join(new)}") from None


def _columns_at(table: Table, new: ColumnTypes, places: Sequence[int]) -> _Arrangement:
    """The places count on from the table's columns through the new ones."""
    columns = [*table.columns, *new]
    untyped = len(table.columns) - len(table.types)
    types = [*table.types, *[None] * untyped, *new.values()]
    nested_places = [place for place in places if place in table.fields]
    kept_places = [*range(table.width), *nested_places]

    def with_nested(row: Row) -> list[Any]:
        return [table.cell(row, place) for place in kept_places]

    def rows_of(batch: ExtendedRows) -> list[Any]:
        cells: dict[int, Sequence[Any]] = dict(enumerate(batch.new_columns, start=len(table.columns)))
        for offset, place in enumerate(kept_places):
            cells[place] = batch.kept[offset :: len(kept_places)]
        return list(zip(*(cells[place] for place in places), strict=True))

    keep: Keep = with_nested if nested_places else attrgetter("cells")
    return _Arrangement(
        columns=[columns[place] for place in places],
        types=[types[place] for place in places],
        keep=keep,
        rows_of=rows_of,
    )
