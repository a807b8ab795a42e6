"""Arrays that start on a cache line, and the few of `simd`'s operations that also run as plain Python.

Nothing here imports Numba before it compiles.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

CACHE_LINE = 64
_KEPT_BYTES = 32 * 2**20


def aligned_zeros(rows: int, width: int) -> NDArray[np.float32]:
    """A matrix that starts on a cache line."""
    spare = np.zeros(rows * width + CACHE_LINE // 4, np.float32)
    skip = -spare.ctypes.data % CACHE_LINE // 4
    return spare[skip : skip + rows * width].reshape(rows, width)


@cache
def keep_freed_memory() -> None:
    """Spare every batch the page faults of taking its working arrays from the system anew.

    glibc keeps twice as much free memory as the largest block that it has freed. This block is never touched.
    """
    np.empty(_KEPT_BYTES // 2, np.uint8)


class _AlsoInSimd:
    """Python runs the function, and compiled code runs `simd`'s of the same name."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    @cached_property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target

        from khichdi_kernels import simd

        cpu_target.typing_context.refresh()  # which may be older than that import
        return cpu_target.typing_context.resolve_value_type(getattr(simd, self._function.__name__))


@_AlsoInSimd
def prefetch(array: NDArray, at: Any) -> None:
    """Start to bring this element's cache line from memory. Plain Python has nothing to gain."""


@_AlsoInSimd
def load_eight(array: NDArray, at: int) -> NDArray:
    return array[at : at + 8]


@_AlsoInSimd
def store(array: NDArray, at: int, vector: NDArray) -> None:
    array[at : at + len(vector)] = vector
