"""Each operation's package has a module for every backend that it runs on."""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Literal

Backend = Literal["reference", "numba", "triton"]
MODULE_OF_BACKEND = {"reference": "reference", "numba": "cpu", "triton": "gpu"}


@cache
def implementation(operation: str, backend: Backend) -> ModuleType:
    """Imported on first use, as Triton may be absent."""
    return import_module(f"khichdi_kernels.{operation}.{MODULE_OF_BACKEND[backend]}")
