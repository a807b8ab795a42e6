"""Launching a Triton kernel with little Python.

A batch of comments keeps a GPU busy for less time than Triton takes to work out which compiled form fits its arguments.
So the form is remembered here, by the few things that choose it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import triton
from torch import Tensor

# For every launch. A product and a sum may become one instruction, which not every version of Triton assumes.
OPTIONS = {"enable_fp_fusion": True}
_ALIGNMENT = 16  # Triton compiles wider loads for a tensor whose address is a multiple of this


def kernel(function: Callable[..., None]) -> Any:
    """`triton.jit`, for a `Launcher`. It takes tensors, then numbers of a stated Triton type, then constants."""
    numbers = [name for name, kind in function.__annotations__.items() if isinstance(kind, triton.language.dtype)]
    return triton.jit(do_not_specialize=numbers)(function)


class Launcher:
    """A kernel with its constants and Triton's options, by name."""

    def __init__(self, kernel: Any, **constants: Any) -> None:
        self.kernel, self.constants = kernel, OPTIONS | constants
        self._last_arguments = [constants[name] for name in kernel.arg_names if name in constants]
        self._forms: dict[tuple, Any] = {}

    def __call__(self, grid: tuple[int, int, int], tensors: Sequence[Tensor], *numbers: float) -> None:
        addresses = [tensor.data_ptr() for tensor in tensors]
        device = torch.cuda.current_device() if tensors[0].is_cuda else None
        key = (
            device,
            *[
                (tensor.dtype, tensor.get_device(), not address % _ALIGNMENT)
                for tensor, address in zip(tensors, addresses, strict=True)
            ],
        )
        form = self._forms.get(key)
        if form:
            form[grid](*addresses, *numbers, *self._last_arguments)
            return
        with torch.cuda.device_of(tensors[0]):
            form = self.kernel[grid](*tensors, *numbers, **self.constants)
        if tensors[0].get_device() == device:  # a form runs on the current device
            self._forms[key] = form
