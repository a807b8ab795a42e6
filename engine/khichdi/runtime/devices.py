"""Where a network runs, at what precision, and how it uses memory and cores."""

import ctypes
import os
import platform
import warnings
from contextlib import AbstractContextManager, nullcontext
from functools import cache

from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import DeviceName

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # as glibc numbers them
_KEPT_BYTES = 2**30
_LARGEST_BLOCK = 2**25
_SPINS = "2000"


def choose_device(name: DeviceName) -> str:
    if name == "cpu":
        return name
    if name == "auto":
        return _best_device()
    import torch

    if not torch.cuda.is_available():
        raise InputError("torch finds no NVIDIA GPU here: use --device cpu, or install torch's CUDA build")
    fault = _gpu_fault()
    if fault:
        raise InputError(f"torch cannot use this GPU ({fault}): use --device cpu, or a build of torch that knows it")
    return "cuda"


@cache
def _best_device() -> str:
    import torch

    if not torch.cuda.is_available():
        return "cpu"
    fault = _gpu_fault()
    if fault:
        note(f"torch cannot use this GPU ({fault}), so the CPU is used.")
        return "cpu"
    return "cuda"


def _gpu_fault() -> str | None:
    """torch calls a card available even if its build holds no code for it, so a tiny product is tried."""
    import torch

    from khichdi_kernels.backends import first_line

    try:
        with warnings.catch_warnings(action="ignore"):  # torch would say the same at length
            ones = torch.ones(2, 2, device="cuda")
            return None if (ones @ ones).sum().item() == 8 else "it multiplies wrongly"
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:  # the second comes from starting CUDA
        return first_line(error)


def has_bfloat16(device: str) -> bool:
    """Whether the hardware multiplies it. Elsewhere torch imitates it, more slowly than float32 runs."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: str) -> AbstractContextManager:
    """Within it, matrix products are in bfloat16 if the hardware has that."""
    import torch

    return torch.autocast(device, torch.bfloat16) if has_bfloat16(device) else nullcontext()


def reuse_memory() -> None:
    """For large encoders. This changes the whole process, but nothing that the user has set in the environment."""
    # On a CPU torch keeps a compiled product for each of 1,024 shapes. Packed batches seldom repeat one,
    # and these leftovers pin over a gigabyte of freed memory.
    for cache_size in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache_size, "32")
    # glibc would give a step's gradients back to the system, and the next step would fault every page in again.
    if platform.libc_ver()[0] == "glibc" and not any(name.startswith("MALLOC_") for name in os.environ):
        allocator = ctypes.CDLL(None)
        allocator.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        allocator.mallopt(_MMAP_THRESHOLD, _LARGEST_BLOCK)


def share_cores() -> None:
    """After each operation torch's threads spin for milliseconds, waiting for the next. If another process takes a
    core, they spin away the time that their partner needs.

    OpenMP reads this once, as torch is imported. It overrides nothing that the user has set.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", _SPINS)
