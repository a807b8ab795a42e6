"""The files that `rules` reads: plain lists of words, and the listing that it prints itself."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import Layout

if TYPE_CHECKING:
    from khichdi.rules.rules import Listed
    from khichdi.tables import Row, Table

_LIST_COLUMNS = ["word", "words", "phrase", "phrases", "term", "terms"]


class RuleList(NamedTuple):
    phrases: list[str]  # of plain lists, for which the option says what to do
    rules: list["Listed"]  # of listings, whose rows say it themselves


def read_rule_list(file: Path, layout: Layout, text: str | None) -> RuleList:
    from khichdi.data.columns import text_column
    from khichdi.data.examples import texts_in
    from khichdi.rules.rules import Listed
    from khichdi.tables import open_table

    names = [*_LIST_COLUMNS, "text", *filter(None, [text])]
    with open_table(file, layout, names=names) as table:
        if all(table.find(name) is not None for name in Listed._fields):
            return RuleList([], [_rule_in(table, row) for row in table.rows])
        phrases = [phrase for _, phrase in texts_in(table, text_column(table, text, _LIST_COLUMNS)) if phrase.strip()]
    note(*table.notes)
    if not phrases:
        raise InputError(f"{file} has no word: write one word or phrase a line")
    return RuleList(phrases, [])


def _rule_in(table: "Table", row: "Row") -> "Listed":
    from khichdi.rules.rules import Listed
    from khichdi.tables import fold_name, spell

    cells = {fold_name(column): spell(cell).strip() for column, cell in zip(table.columns, row.cells, strict=False)}
    action, across_scripts = cells["action"].lower(), cells["across_scripts"].lower()
    if across_scripts not in ("true", "false", ""):
        raise InputError(f"{table.where(row)}: across_scripts is true or false, not {across_scripts!r}")
    if action == "ignore":
        return Listed(action, cells["phrase"], None, None, across_scripts == "true")
    if action == "flag":
        return Listed(action, cells["phrase"], cells["task"], cells["label"], across_scripts == "true")
    raise InputError(f"{table.where(row)}: the action is flag or ignore, not {action!r}")
