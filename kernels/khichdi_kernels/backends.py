"""Which implementation of an operation runs."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import torch
from torch import Tensor

from khichdi_kernels import trials
from khichdi_kernels.implementations import MODULE_OF_BACKEND, Backend

_LEAST_CAPABILITY = (8, 0)
_without_triton: set[torch.device] = set()
_forced: ContextVar[Backend | None] = ContextVar("backend", default=None)


@contextmanager
def use_backend(backend: Backend) -> Iterator[None]:
    """Within the block, every entry point uses this implementation. For tests and benchmarks."""
    if backend not in MODULE_OF_BACKEND:
        raise ValueError(f"the backend must be one of {', '.join(MODULE_OF_BACKEND)}, not {backend!r}")
    token = _forced.set(backend)
    try:
        yield
    finally:
        _forced.reset(token)


def backend_for(tensor: Tensor, operation: str, *form: object) -> Backend:
    """`form` is what the operation's Triton kernel is compiled for, as its function in `trials` takes it."""
    if forced := _forced.get():
        return forced
    if tensor.dtype == torch.float64:
        return "reference"  # the tuned code sums in float32
    if tensor.is_cpu:
        return "numba"
    return "triton" if tensor.is_cuda and triton_runs(tensor.device, operation, tensor.dtype, *form) else "reference"


@cache
def triton_runs(device: torch.device, operation: str, *form: object) -> bool:
    """Whether this kernel passes its trial. The first that fails turns Triton off for the device, with one note."""
    if device in _without_triton or os.environ.get("KHICHDI_TRITON") == "0":
        return False
    try:
        if (capability := torch.cuda.get_device_capability(device)) < _LEAST_CAPABILITY:
            raise RuntimeError("Triton needs compute capability 8.0, and this card has {}.{}".format(*capability))
        trials.run(operation, device, *form)
    except Exception as error:  # compilers, drivers and imports each raise their own kinds
        _without_triton.add(device)
        note = (
            "khichdi's Triton kernels do not work on this GPU, so slower code runs (KHICHDI_TRITON=0 skips the try): %s"
        )
        logging.getLogger(__package__).warning(note, first_line(error))
        return False
    return True


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
