"""Replies of the YouTube Data API. Each comment comes twice: as it was typed, and as HTML in `textDisplay`."""

from khichdi.tables.exports.export import Export
from khichdi.tables.table import Table, spell


class YouTube(Export):
    text_columns = (
        "snippet.topLevelComment.snippet.textOriginal",
        "snippet.topLevelComment.snippet.textDisplay",
        "snippet.textOriginal",
        "snippet.textDisplay",
        "snippet.displayMessage",  # a live chat
    )

    def wrote(self, table: Table) -> bool:
        if "kind" not in table.columns:
            return False
        at = table.columns.index("kind")
        return any(spell(table.cell(row, at)).startswith("youtube#") for row in table.sample)
