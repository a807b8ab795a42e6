"""What `predict` writes: which columns, in which format, and what becomes of a broken line."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Option

from khichdi.cli.common.destinations import check_outputs
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import OutFormat
from khichdi.storage.files import is_special
from khichdi.tables import Row, Table, fold_name
from khichdi.tables.broken import BrokenLine, OnBroken, SideFile, stop
from khichdi.tables.files import STANDARD_STREAM, UndecodableText
from khichdi.tables.table import Keep
from khichdi.tables.writing import KEYED, output_format, write_table

_option = partial(Option, rich_help_panel="In a pipeline")
OutFormatOption = Annotated[OutFormat | None, _option(help="The output's format, on standard output too.")]
ColumnsOption = Annotated[str | None, _option(metavar="A,B", help="Write only these columns, in this order.")]
NoHeaderOption = Annotated[bool, _option("--no-out-header", help="Write no header row.")]
SkipBadOption = Annotated[bool, _option("--skip-bad", help="Skip broken lines, count them, and keep them in a file.")]
SkippedOption = Annotated[
    Path | None, _option(metavar="FILE", help="That file. By default the output's or the input's name, plus .skipped.")
]


class Batch(NamedTuple):
    kept: list[Any]  # what `Keep` gave for each row, end to end
    new: Sequence[Sequence[Any]]  # by column


class _Shape(NamedTuple):
    columns: list[str]
    types: list[Any]  # for Parquet
    keep: Keep
    rows_of: Callable[[Batch], list[Any]]


@dataclass(frozen=True)
class Output:
    """The options that shape the output."""

    form: OutFormat | None = None
    columns: str | None = None
    header: bool = True
    raw_cells: bool = field(default=False, compare=False)  # it alone makes no pipeline of a run

    def check(self, path: Path) -> None:
        if (form := output_format(path, self.form)) in KEYED and not self.header:
            raise InputError(f"{form} has no header row to drop: leave out --no-out-header")

    def is_delimited(self, path: Path) -> bool:
        return output_format(path, self.form) in ("csv", "tsv")

    def write(
        self, path: Path, table: Table, text_at: int, new: Mapping[str, Any], score: Callable[[Keep], Iterable[Batch]]
    ) -> None:
        """`new` has the names of the added columns, and their Parquet types."""
        if clashes := [name for name in new if name in table.columns]:
            raise InputError(f"{table.name} already has a column {clashes[0]!r}: rename or remove it")
        is_json = output_format(path, self.form) in ("json", "jsonl")
        if self.columns is not None:
            columns, types, keep, rows_of = _chosen(
                table, new, next(csv.reader([self.columns], skipinitialspace=True), [])
            )
        elif is_json:
            columns, types, keep, rows_of = _records(table, new, fills_keys=self.form is None)
        else:
            columns, types, keep, rows_of = _whole_rows(table, text_at, new)
        # The tools of a pipeline take a carriage return for part of the last cell.
        line_end = "\r\n" if self == Output() else "\n"
        batches = map(rows_of, score(keep))
        write_table(
            path,
            columns,
            batches,
            types,
            form=self.form,
            header=self.header,
            line_end=line_end,
            raw_cells=self.raw_cells,
        )
        if table.late_key and not is_json and self.columns is None:
            note(
                f"{table.name}: keys that appear after the header is written, such as {table.late_key!r}, "
                "are left out: --out-format jsonl keeps them"
            )


def side_file_of(file: Path, out: Path) -> Path:
    """Beside the output or, if that is no plain file, in the current folder."""
    if _is_plain_file(out):
        return out.with_name(f"{out.name}.skipped")
    return Path(f"{'stdin' if file == STANDARD_STREAM else file.name}.skipped")


def remove_old_side_file(out: Path, inputs: Sequence[Path]) -> None:
    """After a run without --skip-bad. It would pass for lines that are missing from the new output."""
    if not _is_plain_file(out) or not (side_file := side_file_of(STANDARD_STREAM, out)).is_file():
        return
    with suppress(InputError):  # it stays if this run has read it
        check_outputs([side_file], inputs)
        side_file.unlink()


def _is_plain_file(out: Path) -> bool:
    return out != STANDARD_STREAM and not is_special(out)


@contextmanager
def broken_lines(side_file: Path | None, *, raw_cells: bool) -> Iterator[OnBroken]:
    """With a side file, they go there and are counted. Without one, the first stops the command."""
    if not side_file:
        try:
            yield stop
        except (BrokenLine, UndecodableText) as error:
            raise InputError(f"{error}. --skip-bad skips such lines") from None
        return
    with SideFile(side_file, raw_cells=raw_cells) as skipped:
        try:
            yield skipped.add
        finally:
            if skipped.count:
                lines = f"{skipped.count:,} broken line" + "s" * (skipped.count > 1)
                note(f"Skipped {lines}, kept in {side_file}. The first: {skipped.first_cause}")


def _types(table: Table) -> list[Any]:
    return [*table.types, *[None] * (len(table.columns) - len(table.types))]


def _whole_rows(table: Table, text_at: int, new: Mapping[str, Any]) -> _Shape:
    """A nested text is hard to find in its cell's JSON, so it gets a column too."""
    places = list(dict.fromkeys([*range(table.width), text_at]))
    return _selected(table, new, places + list(range(len(table.columns), len(table.columns) + len(new))))


def _records(table: Table, new: Mapping[str, Any], *, fills_keys: bool) -> _Shape:
    """Each JSON record as it came. With `fills_keys`, a key that only other records have is added as null."""
    columns = table.columns[: table.width]
    known = set(map(fold_name, columns))

    def record_of(row: Row, cells: Sequence[Any]) -> dict[str, Any]:
        own = row.record
        if own is None or fills_keys:
            late = (
                {key: value for key, value in own.items() if fold_name(key) not in known}
                if own and table.late_key
                else {}
            )
            own = dict(zip(columns, row.cells, strict=True)) | late
        if clashes := own.keys() & new.keys():
            raise InputError(f"{table.where(row)} already has a key {min(clashes)!r}: rename or remove it")
        return own | dict(zip(new, cells, strict=True))

    def rows_of(batch: Batch) -> list[Any]:
        return list(map(record_of, batch.kept, zip(*batch.new, strict=True)))

    return _Shape([*columns, *new], [], lambda row: [row], rows_of)


def _chosen(table: Table, new: Mapping[str, Any], names: Sequence[str]) -> _Shape:
    from khichdi.data.columns import named_column

    if not table.has_header and not table.sample:  # an empty stream has no columns to check the names against
        return _Shape(list(names), [None] * len(names), lambda _: [], lambda _: [])
    added = Table(table.name, list(new), iter([]))
    places, first_new = [], len(table.columns)
    for name in names or [""]:
        if (at := added.find(name)) is not None:
            places.append(first_new + at)
            continue
        try:
            places.append(named_column(table, name, "--columns"))
        except InputError as error:
            raise InputError(f"{error}. The new columns are {', '.join(new)}") from None
    return _selected(table, new, places)


def _selected(table: Table, new: Mapping[str, Any], places: Sequence[int]) -> _Shape:
    """The places count on from the table's columns through the new ones."""
    columns, types = [*table.columns, *new], [*_types(table), *new.values()]
    nested = [at for at in places if at in table.fields]
    kept = [*range(table.width), *nested]

    def with_nested(row: Row) -> list[Any]:
        return [table.cell(row, at) for at in kept]

    def rows_of(batch: Batch) -> list[Any]:
        cells: dict[int, Sequence[Any]] = {at: batch.kept[first :: len(kept)] for first, at in enumerate(kept)}
        cells |= enumerate(batch.new, len(table.columns))
        return list(zip(*(cells[at] for at in places), strict=True))

    keep: Keep = with_nested if nested else attrgetter("cells")
    return _Shape([columns[at] for at in places], [types[at] for at in places], keep, rows_of)
