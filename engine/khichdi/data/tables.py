"""The one table reader. Cells stay text, exactly as written."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from khichdi.data.files import read_text
from khichdi.errors import InputError

_SEPARATORS = ",\t;|"
_LINES_ABOVE_HEADER = 20


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_columns(path: Path, names: Sequence[str]) -> list[Row]:
    """These columns of a delimited file. The header is the first line that names them all, in any case."""
    text = read_text(path)
    wanted = [name.casefold() for name in names]
    for line_number, line in enumerate(islice(io.StringIO(text, newline=""), _LINES_ABOVE_HEADER), start=1):
        for separator in _SEPARATORS:
            header = [cell.strip().casefold() for cell in next(csv.reader([line[:10_000]], delimiter=separator))]
            if set(wanted) <= set(header):
                rows = _rows(path, text, separator, skip=line_number)
                return _pick(path, rows, [header.index(name) for name in wanted], len(header))
    raise InputError(f"{path} has no header line with the columns {', '.join(names)}")


def _rows(path: Path, text: str, separator: str, skip: int) -> Iterator[Row]:
    lines = islice(io.StringIO(text, newline=""), skip, None)
    reader = csv.reader(lines, delimiter=separator, strict=True)
    line = skip + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield Row(line, cells)
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: a quoted cell does not close properly ({error})") from None


def _pick(path: Path, rows: Iterator[Row], columns: Sequence[int], width: int) -> list[Row]:
    picked = []
    for line, cells in rows:
        if len(cells) <= max(columns) or any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells where there are {width} columns: "
                "put quotes round a text that holds the separator"
            )
        picked.append(Row(line, [cells[column] for column in columns]))
    return picked
