"""doccano's CSV, which writes the list of labels as `a#b`. Its JSON has plain lists, and needs nothing here."""

from typing import Any

from khichdi.tables.exports.export import Export
from khichdi.tables.table import Row, Table


class Doccano(Export):
    def wrote(self, table: Table) -> bool:
        return {"id", "text", "label", "Comments"}.issubset(table.columns)

    def answers(self, table: Table, row: Row, column: int) -> tuple[list[Any], int]:
        cell = table.cell(row, column)
        if table.columns[column] != "label" or not isinstance(cell, str) or cell.startswith("["):
            return [cell], 0
        labels = cell.split("#") if cell else []
        return [labels if all(labels) else cell], 0  # C# is one label
