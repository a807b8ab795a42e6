"""The texts in a table's column."""

from collections.abc import Iterator
from typing import Any

from khichdi.data.batches import BATCH_CHARACTERS, BATCH_TEXTS
from khichdi.tables import Row, Table, spell
from khichdi.tables.broken import BrokenLine, OnBroken
from khichdi.tables.nested import holds_object, items_of
from khichdi.tables.table import LONGEST_TEXT, Keep, characters_in
from khichdi.text.mojibake import repaired, unrepaired

_MOST_KEPT = 2**23  # characters in all the cells of a batch
_WEIGHED_EVERY = 32  # rows; to weigh each would be slow


def text_of(table: Table, row: Row, column: int) -> str:
    """A list of words or sentences is one text."""
    text = table.cell(row, column)
    if type(text) is not str:
        if holds_object(text):
            raise table.broken(row, f"{table.columns[column]!r} holds an object, not a text: see --text")
        text = " ".join(map(spell, items_of(text)))
    if len(text) > LONGEST_TEXT:
        raise table.broken(row, f"a text of {len(text):,} characters; the limit is {LONGEST_TEXT:,}")
    return repaired(text) if table.repair else unrepaired(text)


def texts_in(table: Table, column: int) -> Iterator[tuple[Row, str]]:
    """Each row with its text."""
    return ((row, text_of(table, row, column)) for row in table.rows)


def text_batches(table: Table, column: int, keep: Keep, on_broken: OnBroken) -> Iterator[tuple[list[Any], list[str]]]:
    """What is kept of some rows, end to end, and their texts. The batches are those of `in_batches`.

    Whole rows would not stay in the processor's cache, and a million are too many for a call each. So mojibake is
    left to the model, which repairs a whole batch at once.
    """
    is_plain = column < table.width and table.repair
    kept, texts = list[Any](), []
    characters, kept_characters, next_weighed = 0, 0, 1
    for row in table.rows:
        text: Any = row.cells[column] if is_plain else None
        if type(text) is not str or len(text) > LONGEST_TEXT:
            try:
                text = text_of(table, row, column)
            except BrokenLine as error:
                on_broken(error)
                continue
        kept += keep(row)
        texts.append(text)
        characters += len(text)
        if len(texts) < next_weighed and characters <= BATCH_CHARACTERS:
            continue
        kept_characters += _WEIGHED_EVERY * characters_in(row)  # the other cells may be far larger than the text
        next_weighed = min(next_weighed + _WEIGHED_EVERY, BATCH_TEXTS)
        if len(texts) == BATCH_TEXTS or characters > BATCH_CHARACTERS or kept_characters > _MOST_KEPT:
            yield kept, texts
            kept, texts = [], []
            characters, kept_characters, next_weighed = 0, 0, 1
    if texts:
        yield kept, texts
