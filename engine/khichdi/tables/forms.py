"""A sheet that a person fills in."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from khichdi.tables.workbook import SHEET_ROWS

_LISTS_SHEET = "choices"
_WIDE, _NARROW = 90, 18  # characters


class DropDown(NamedTuple):
    choices: Sequence[str]
    is_strict: bool  # whether anything else is refused


class SheetForm(NamedTuple):
    drop_downs: Mapping[int, DropDown]  # by column, from 0
    prose: int  # the column that is wide, and wraps

    def lay_out(self, book: Any, sheet: Any) -> None:
        """Before any row is written."""
        from openpyxl.utils import get_column_letter

        sheet.freeze_panes = "A2"
        sheet.sheet_format.defaultColWidth = _NARROW
        sheet.column_dimensions[get_column_letter(self.prose + 1)].width = _WIDE
        self._add_drop_downs(book, sheet)

    def _add_drop_downs(self, book: Any, sheet: Any) -> None:
        """The choices go in a hidden sheet, as a list in a formula holds no comma, and only 255 characters."""
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.utils import get_column_letter
        from openpyxl.worksheet.datavalidation import DataValidation

        lists = book.create_sheet(_LISTS_SHEET)
        lists.sheet_state = "hidden"
        for line, (column, (choices, is_strict)) in enumerate(self.drop_downs.items(), start=1):
            cells = [WriteOnlyCell(lists, choice) for choice in choices]
            for cell in cells:
                cell.data_type = "s"  # never a formula
            lists.append(cells)
            letter = get_column_letter(column + 1)
            validation = DataValidation(
                type="list",
                formula1=f"{_LISTS_SHEET}!$A${line}:${get_column_letter(len(choices))}${line}",
                allow_blank=True,
                showErrorMessage=is_strict,
                sqref=f"{letter}2:{letter}{SHEET_ROWS}",
            )
            sheet.data_validations.append(validation)
        lists.close()
