"""What every format is read into."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple, Self, TypeVar

from khichdi.errors import InputError
from khichdi.tables.broken import BrokenLine
from khichdi.tables.nested import Field

LONGEST_TEXT = 1_000_000  # characters
SAMPLE_ROWS = 500
_SAMPLE_CHARACTERS = 2**22
TEXT_NAMES = [
    "text",
    "comment",
    "comments",
    "comment_text",
    "tweet",
    "sentence",
    "review",
    "message",
    "content",
    "body",
]
LABEL_NAMES = ["label", "labels", "class", "category", "target", "sentiment"]


class Wanted(NamedTuple):
    """The columns that the caller looks for, by which a header is told from a title or from data."""

    names: frozenset[str] = frozenset()  # the columns asked for, after `fold_name`
    usual_names: frozenset[str] = frozenset()  # what people often call such columns
    labelled: bool = False  # if so, the table has at least two columns


class Row(NamedTuple):
    line: int
    cells: list[Any]  # strings, or the values of a format that has types
    source: str = ""  # the line as it was written, in a format that has lines
    record: dict[str, Any] | None = None  # the object as it came, in JSON


Item = TypeVar("Item")
Keep = Callable[[Row], Iterable[Any]]  # gives what is needed of a row later


@dataclass
class Table:
    name: str
    columns: list[str]  # "1", "2" and so on where there is no header. The nested fields come last
    rows: Iterator[Row]  # each with `width` cells
    has_header: bool = True
    unit: str = "line"  # what `Row.line` counts
    types: Sequence[Any] = ()  # Parquet's, one for each column
    notes: list[str] = field(default_factory=list)
    fields: Mapping[int, Field] = field(default_factory=dict)  # by column. They are looked up only when asked for
    class_names: Mapping[int, Sequence[str]] = field(default_factory=dict)  # by column, if its numbers have names
    late_key: str | None = None  # the first key that a stream gained after its columns were fixed
    repair: bool = True  # whether its texts are read with mojibake undone. The cells stay as written

    @property
    def width(self) -> int:
        """How many columns the file itself has, without the nested fields."""
        return len(self.columns) - len(self.fields)

    def with_fields(self, fields: Iterable[Field]) -> Self:
        by_name = {nested.name: nested for nested in fields if nested.name not in self.columns}
        by_column = dict(enumerate(by_name.values(), start=len(self.columns)))
        return replace(self, columns=[*self.columns, *by_name], fields=by_column)

    def cell(self, row: Row, column: int) -> Any:
        if column < len(row.cells):
            return row.cells[column]
        nested = self.fields[column]
        return nested.value_in(row.cells[self.columns.index(nested.keys[0])])

    @cached_property
    def sample(self) -> list[Row]:
        """The first rows. They stay in `rows`."""
        first = first_rows(self.rows)
        self.rows = chain(first, self.rows)
        return first

    def find(self, name: str) -> int | None:
        """The column of this name: as written if there is one, else in any letter case."""
        for form in (str, fold_name):
            found = [at for at, column in enumerate(self.columns) if form(column) == form(name)]
            if len(found) > 1:
                numbers = " and ".join(str(at + 1) for at in found)
                raise InputError(f"{self.name} has columns {numbers} both named {name!r}: give a column's number")
            if found:
                return found[0]
        return None

    def where(self, row: Row) -> str:
        return f"{self.name}, {self.unit} {row.line}"

    def broken(self, row: Row, cause: str) -> BrokenLine:
        return BrokenLine(f"{self.where(row)}: {cause}", source_of(row))


def first_of(items: Iterable[Item], size_of: Callable[[Item], int], most: int = SAMPLE_ROWS) -> list[Item]:
    """A sample that fits in memory: it has fewer items if they are large."""
    sample = []
    characters = 0
    for item in islice(items, most):
        sample.append(item)
        characters += size_of(item)
        if characters > _SAMPLE_CHARACTERS and len(sample) > 2:
            break
    return sample


def first_rows(rows: Iterable[Row]) -> list[Row]:
    return first_of(rows, characters_in)


def characters_in(row: Row) -> int:
    """Roughly, in all its cells."""
    return len(row.source) or sum(len(spell(cell)) + 1 for cell in row.cells)


def source_of(row: Row) -> str:
    """The row's line, or its JSON in a format that has no lines."""
    return row.source or json.dumps(row.record or row.cells, default=spell)


def fold_name(name: str) -> str:
    """Equal for names that differ only in letter case or spacing."""
    return " ".join(name.casefold().split())


def spell(cell: Any) -> str:
    """A cell as text. A missing value is empty."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
