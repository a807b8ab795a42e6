"""The one table reader and writer. Cells stay exactly as they were written."""

from khichdi.tables.reading import open_table, read_columns
from khichdi.tables.table import Row, Table, fold_name, spell

__all__ = ["Row", "Table", "fold_name", "open_table", "read_columns", "spell"]
