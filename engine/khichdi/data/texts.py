"""The texts in a table's column."""

from collections.abc import Iterator

from khichdi.data.tables import Row, Table, spell
from khichdi.data.tables.broken import BrokenLine, OnBroken, stop
from khichdi.data.tables.nested import holds_object, items_of
from khichdi.data.tables.table import LONGEST_TEXT
from khichdi.text.damage import repaired


def text_of(table: Table, row: Row, column: int) -> str:
    """A list of words or sentences is one text."""
    if type(text := table.cell(row, column)) is not str:
        if holds_object(text):
            raise table.broken(row, f"{table.columns[column]!r} holds an object, not a text: see --text")
        text = " ".join(map(spell, items_of(text)))
    if len(text) > LONGEST_TEXT:
        raise table.broken(row, f"a text of {len(text):,} characters; the limit is {LONGEST_TEXT:,}")
    return repaired(text) if table.repair else text


def texts_in(table: Table, column: int, on_broken: OnBroken = stop) -> Iterator[tuple[Row, str]]:
    """Each row with its text."""
    is_plain = column < table.width and not table.repair
    for row in table.rows:
        if is_plain and type(text := row.cells[column]) is str and len(text) <= LONGEST_TEXT:
            yield row, text  # the usual row, without the cost of a call
            continue
        try:
            yield row, text_of(table, row, column)
        except BrokenLine as error:
            on_broken(error)
