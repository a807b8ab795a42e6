"""How much each training row counts, from a file's column or from an array."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.errors import InputError
from khichdi.tables import Row, Table, spell

_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?!\d{3}$)\d+")  # but not 1,000, which may be a thousand
_LEAST_WEIGHT = 1e-12  # of the mean, so that float32 can divide by it


def number_in(cell: str) -> float:
    """NaN if it holds none."""
    try:
        return float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)
    except ValueError:
        return math.nan


def weight_of(table: Table, row: Row, column: int, *, has_label: bool) -> float:
    """A row with no label needs no weight."""
    cell = spell(table.cell(row, column)).strip()
    weight = number_in(cell) if cell or has_label else 1.0
    if not 0 <= weight < math.inf:
        found = repr(cell[:40]) if cell else "empty"
        raise InputError(f"{table.where(row)}: the weight is {found}: write a number from 0, such as 1 or 0.5")
    return weight


def weights_of(given: Any, rows: int) -> NDArray[np.float64]:
    try:
        weights = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold numbers") from None
    if weights.shape != (rows,):
        raise InputError(f"sample_weight needs one number for each of {rows:,} texts, not the shape {weights.shape}")
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise InputError(f"sample_weight[{bad[0]}] is {weights[bad[0]]}: give a finite number from 0")
    if not weights.any():
        raise InputError("every sample_weight is zero, so no row is left")
    return weights


def relative(weights: NDArray | None) -> NDArray[np.float32] | None:
    """With a mean of 1, so that their unit changes nothing. Equal weights are none at all."""
    if weights is None or len(np.unique(weights)) < 2:
        return None
    weights = weights / weights.max()
    return np.maximum(weights / weights.mean(), _LEAST_WEIGHT).astype(np.float32)
