"""Prodigy's JSON Lines: the annotator's verdict is in `answer`, and any chosen options are in `accept`."""

from khichdi.tables.exports.export import Export
from khichdi.tables.table import Table, fold_name, spell

TURNED_DOWN = ("reject", "ignore")


class Prodigy(Export):
    def wrote(self, table: Table) -> bool:
        at = self.verdict_column(table)
        if at is None:
            return False
        answers = [fold_name(spell(table.cell(row, at))) for row in table.sample]
        verdicts = [answer for answer in answers if answer in ("accept", *TURNED_DOWN)]
        return len(verdicts) > sum(map(bool, answers)) / 2

    def answer_columns(self, table: Table) -> list[int]:
        at = table.find("accept")
        return [] if at is None else [at]

    def bookkeeping_columns(self, table: Table) -> list[int]:
        return [at for at, name in enumerate(table.columns) if name.startswith(("_", "options.", "config."))]

    def verdict_column(self, table: Table) -> int | None:
        return next((at for at, name in enumerate(table.columns) if fold_name(name) == "answer"), None)
