"""What every format is read into."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from khichdi.errors import InputError

LONGEST_TEXT = 1_000_000  # characters
SAMPLE_ROWS = 500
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
    """What the caller looks for, which is how a header is told from a title or from data."""

    names: frozenset[str] = frozenset()  # folded: the columns that the caller asks for
    usual_names: frozenset[str] = frozenset()  # folded: what people often call such columns
    labelled: bool = False  # so the table has at least two columns


class Row(NamedTuple):
    line: int
    cells: list[Any]  # strings, or the values of a format that has types


@dataclass
class Table:
    name: str
    columns: list[str]  # "1", "2" and so on where there is no header
    rows: Iterator[Row]  # each as wide as `columns`
    has_header: bool = True
    unit: str = "line"  # what `Row.line` counts
    types: Sequence[Any] = ()  # Parquet's, one for each column
    notes: list[str] = field(default_factory=list)
    repair: bool = False  # whether its texts are read with mojibake undone. The cells stay as written

    @cached_property
    def sample(self) -> list[Row]:
        """The first rows. They stay in `rows`."""
        first = list(islice(self.rows, SAMPLE_ROWS))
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


def fold_name(name: str) -> str:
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
