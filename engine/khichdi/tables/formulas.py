"""Keeping a spreadsheet from running a text of a CSV or TSV file: an apostrophe before a cell marks it as text."""

import os
import re
import stat
from collections.abc import Sequence
from typing import IO, Any

MARK = "'"
_STARTS = r"[=+\-@\t\r]"
_NUMBER = r"[+-](?:(?:[0-9]++(?:[.,][0-9]*+)?|\.[0-9]++)(?:[eE][+-]?[0-9]++)?|inf)"
_FORMULA = re.compile(rf"(?!{_NUMBER}\Z){_STARTS}")
_MARKED = re.compile(MARK + _FORMULA.pattern)
_START_OF_A_LINE = re.compile(rf"\n{_STARTS}")
_FORMULA_IN_A_LINE = re.compile(rf'(^|[,;\t\r\n])("?)(?=[=+\-@])(?!{_NUMBER}"?(?:[,;\t\r\n]|\Z))')


def is_saved(output: IO[Any]) -> bool:
    """Whether it leads to a file, as `> file` does too. A pipe's reader is a program, which wants cells as they are."""
    try:
        return stat.S_ISREG(os.fstat(output.fileno()).st_mode)
    except OSError:  # it is in memory
        return False


def marked(cells: Sequence[str]) -> Sequence[str]:
    if not _START_OF_A_LINE.search("\n".join(["", *cells])):  # one look at a whole column is quicker
        return cells
    return [MARK + cell if _FORMULA.match(cell) else cell for cell in cells]


def unmarked(cells: Sequence[str]) -> list[str]:
    return [cell[1:] if _MARKED.match(cell) else cell for cell in cells]


def marked_line(line: str) -> str:
    """For a line that could not be split into cells. It is marked wherever a spreadsheet might start one."""
    return _FORMULA_IN_A_LINE.sub(rf"\1\2{MARK}", line)
