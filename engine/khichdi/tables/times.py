"""Parquet's times that Python's own types cannot hold: those with nanoseconds, or past the year 9999."""

import re
from dataclasses import dataclass
from typing import Any

import pyarrow


@dataclass(frozen=True)
class ExactTime:
    """It is a text to every writer but Parquet's, which takes its number."""

    number: int
    text: str

    def __index__(self) -> int:
        return self.number

    def __str__(self) -> str:
        return self.text


def cells_of(column: Any) -> list[Any]:
    """An Arrow array's values. pyarrow itself gives nanoseconds only if pandas is installed."""
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):
        return list(map(_value, column))


def _value(cell: Any) -> Any:
    try:
        return cell.as_py()
    except (ValueError, OverflowError):
        if pyarrow.types.is_temporal(cell.type):
            # The zone is written as Python writes it.
            text = re.sub(r"Z$", "+0000", cell.cast(pyarrow.string()).as_py())
            return ExactTime(cell.value, re.sub(r"(:.*[+-]\d\d)(\d\d)$", r"\1:\2", text))
        if pyarrow.types.is_dictionary(cell.type):
            return _value(cell.value)
        if pyarrow.types.is_struct(cell.type):
            return {name: _value(member) for name, member in cell.items()}
        if not pyarrow.types.is_nested(cell.type):
            raise
        items = cells_of(cell.values)
        return [tuple(pair.values()) for pair in items] if pyarrow.types.is_map(cell.type) else items
