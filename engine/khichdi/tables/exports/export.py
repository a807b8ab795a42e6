"""What can be known about the files of one tool."""

from collections.abc import Iterator, Sequence
from typing import Any

from khichdi.settings import Format
from khichdi.tables.table import Row, Table


class Export:
    """A tool overrides only what sets its files apart from a plain table."""

    text_columns: Sequence[str] = ()  # where it keeps the text, the best first
    mixes_imports_with_answers = False  # if so, a column named `label` may not be the annotators'

    # From a file to rows.

    def writes_lines(self, head: Sequence[str], by_name: Format | None) -> bool:
        """Whether these first lines of a file are in a format of the tool's own, for `read_lines`."""
        return False

    def read_lines(self, name: str, lines: Iterator[str]) -> Table:
        raise NotImplementedError

    def json_in(self, text: str) -> str:
        """Without what the tool puts before its JSON."""
        return text

    def records_in(self, document: Any) -> list[Any] | None:
        """The rows of a JSON document, if it is the tool's."""
        return None

    # From rows to texts and labels.

    def wrote(self, table: Table) -> bool:
        return False

    def answer_columns(self, table: Table) -> list[int]:
        """Where the annotators' choices are: a column for each question."""
        return []

    def bookkeeping_columns(self, table: Table) -> list[int]:
        """The tool's own columns, which are never taken for labels."""
        return []

    def verdict_column(self, table: Table) -> int | None:
        """The column that says whether the annotator accepted each row's label."""
        return None

    def answers(self, table: Table, row: Row, column: int) -> tuple[list[Any], int]:
        """What each annotator gave for a row, and how many annotations were cancelled."""
        return [table.cell(row, column)], 0
