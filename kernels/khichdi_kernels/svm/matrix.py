"""A sparse matrix whose rows are sums of shared parts, as texts are of words.

Multiplied out, each text would repeat the n-grams of all its words, and take about twenty times the memory.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

AHEAD = 96  # entries past a row's end that a kernel may read, to ask for their cache lines, or overwrite
_BLOCK_ENTRIES = 4096  # a block of rows stays in the cache from when it is written until it has been used


class Factors(NamedTuple):
    """Two CSR matrices, in either of which an entry may repeat. Those of the first are all 1."""

    row_offsets: NDArray[np.int32]
    parts: NDArray[np.int32]
    part_offsets: NDArray[np.int32]
    features: NDArray[np.int32]
    values: NDArray[np.float32] | None  # None if all are 1
    row_scales: NDArray[np.float32]


class Block(NamedTuple):
    """Room for a few rows, multiplied out but not scaled: a CSR matrix in which an entry may repeat."""

    offsets: NDArray[np.int64]
    features: NDArray[np.int32]
    values: NDArray[np.float32] | None
    sums: NDArray[np.float32]  # (features,) of zeros, in which a row's repeated entries are added up


class Matrix(NamedTuple):
    """The product of the factors, with each row and each column scaled."""

    factors: Factors
    feature_scales: NDArray[np.float32]
    longest_row: int  # in entries, with those that repeat

    @classmethod
    def of_counts(
        cls, rows_by_part: Any, parts_by_feature: Any, *, row_scales: NDArray, feature_scales: NDArray
    ) -> Self:
        """From two of SciPy's CSR matrices of ones."""
        factors = Factors(
            rows_by_part.indptr,
            rows_by_part.indices,
            parts_by_feature.indptr,
            parts_by_feature.indices,
            values=None,
            row_scales=row_scales.astype(np.float32),
        )
        row_sizes = rows_by_part @ np.diff(parts_by_feature.indptr)
        return cls(factors, feature_scales.astype(np.float32), int(row_sizes.max(initial=0)))

    @classmethod
    def of_csr(cls, matrix: Any) -> Self:
        """From SciPy's, of float32. Each row is its own part."""
        rows, features = matrix.shape
        numbers = np.arange(rows + 1, dtype=np.int32)
        offsets, indices = (array.astype(np.int32, copy=False) for array in (matrix.indptr, matrix.indices))
        factors = Factors(numbers, numbers[:-1], offsets, indices, matrix.data, row_scales=np.ones(rows, np.float32))
        return cls(factors, np.ones(features, np.float32), int(np.diff(offsets).max(initial=0)))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.factors.row_scales), len(self.feature_scales)

    def new_block(self) -> Block:
        entries = _BLOCK_ENTRIES + self.longest_row + AHEAD
        return Block(
            offsets=np.zeros(_BLOCK_ENTRIES + 1, np.int64),
            features=np.zeros(entries, np.int32),
            values=None if self.factors.values is None else np.zeros(entries, np.float32),
            sums=np.zeros(len(self.feature_scales), np.float32),
        )
