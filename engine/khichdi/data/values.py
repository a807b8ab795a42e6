"""The values in a list, an array or a pandas column, with no need to import pandas."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from khichdi.errors import InputError


def values_in(column: Any, what: str) -> Iterable[Any]:
    """`what` names them in an error."""
    if isinstance(column, str | bytes | Mapping) or not isinstance(column, Iterable):
        raise InputError(f"give a list of {what}, not one {type(column).__name__}")
    shape = getattr(column, "shape", ())
    if len(shape) < 2:
        return column.tolist() if hasattr(column, "tolist") else column
    if tuple(shape[1:]) != (1,):
        raise InputError(f"give one column of {what}, not a table of shape {shape}")
    return np.asarray(column)[:, 0].tolist()


def is_missing(value: Any) -> bool:
    """None, NaN or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and value != value)


def name_of_column(column: Any, otherwise: str) -> str:
    name = next(iter(column.columns)) if hasattr(column, "columns") else getattr(column, "name", None)
    return name if isinstance(name, str) and name else otherwise
