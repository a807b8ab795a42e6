"""Rules in files: plain lists of words, and the listing that `khichdi rules` prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from khichdi.data.columns import text_column
from khichdi.data.texts import texts_in
from khichdi.errors import InputError
from khichdi.rules.rule import Listed
from khichdi.runtime.console import note
from khichdi.settings import Layout
from khichdi.tables import Row, Table, fold_name, open_table, spell

_PHRASE_COLUMNS = ["word", "words", "phrase", "phrases", "term", "terms"]


@dataclass(frozen=True, kw_only=True)
class RuleList:
    phrases: Sequence[str] = ()  # of plain lists, for which an option says what to do
    rules: Sequence[Listed] = ()  # of listings, whose rows say it themselves

    def __add__(self, other: "RuleList") -> "RuleList":
        return RuleList(phrases=[*self.phrases, *other.phrases], rules=[*self.rules, *other.rules])


def read_rule_list(file: Path, layout: Layout, column: str | None) -> RuleList:
    with open_table(file, layout, names=[*_PHRASE_COLUMNS, "text", column]) as table:
        is_listing = all(table.find(name) is not None for name in Listed._fields)
        if is_listing:
            return RuleList(rules=[_rule_in(table, row) for row in table.rows])
        phrase_at = text_column(table, column, _PHRASE_COLUMNS)
        phrases = [phrase for _, phrase in texts_in(table, phrase_at) if phrase.strip()]
    note(*table.notes)
    if not phrases:
        raise InputError(f"{file} has no word: write one word or phrase a line")
    return RuleList(phrases=phrases)


def _rule_in(table: Table, row: Row) -> Listed:
    cells = {fold_name(column): spell(cell).strip() for column, cell in zip(table.columns, row.cells, strict=False)}
    across_scripts = cells["across_scripts"].lower()
    if across_scripts not in ("true", "false", ""):
        raise InputError(f"{table.where(row)}: across_scripts is true or false, not {across_scripts!r}")
    action = cells["action"].lower()
    if action not in ("flag", "ignore"):
        raise InputError(f"{table.where(row)}: the action is flag or ignore, not {action!r}")
    return Listed(
        action=action,
        phrase=cells["phrase"],
        task=cells["task"] if action == "flag" else None,
        label=cells["label"] if action == "flag" else None,
        across_scripts=across_scripts == "true",
    )
