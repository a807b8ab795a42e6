"""Which implementation of an operation runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Literal

import torch
from torch import Tensor

Backend = Literal["reference", "numba", "triton"]
_MODULES = {"reference": "reference", "numba": "cpu", "triton": "gpu"}
_HAS_TRITON = find_spec("triton") is not None
_forced: ContextVar[Backend | None] = ContextVar("backend", default=None)


@contextmanager
def use_backend(backend: Backend) -> Iterator[None]:
    """Within the block, every entry point uses this implementation. For tests and benchmarks."""
    if backend not in _MODULES:
        raise ValueError(f"the backend must be one of {', '.join(_MODULES)}, not {backend!r}")
    token = _forced.set(backend)
    try:
        yield
    finally:
        _forced.reset(token)


def backend_for(tensor: Tensor) -> Backend:
    if forced := _forced.get():
        return forced
    if tensor.dtype == torch.float64:
        return "reference"  # the tuned code sums in float32
    if tensor.is_cpu:
        return "numba"
    return "triton" if tensor.is_cuda and _HAS_TRITON else "reference"


@cache
def implementation(operation: str, backend: Backend) -> ModuleType:
    """Imported on first use, as Triton exists on Linux only."""
    return import_module(f"khichdi_kernels.{operation}.{_MODULES[backend]}")
