"""The machine's own limits, which say how much faster any code could do a job."""

import os
from functools import cache, partial
from importlib.metadata import distributions
from typing import Any, Literal

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_name

from benchmarks.harness.measuring import Job, Work, race, using_threads
from khichdi_kernels.int8.products import packed

_PACKAGES = {
    "fasttext-wheel",
    "gensim",
    "numba",
    "numpy",
    "onnxruntime",
    "scikit-learn",
    "torch",
    "transformers",
    "triton",
}
_MATRIX_SIDES = {"cpu": 1536, "cuda": 8192}
_COPIED_FLOATS = 2**27  # far beyond any cache


def description() -> dict[str, Any]:
    return {
        "processor": get_host_cpu_name(),
        "cores": os.cpu_count(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        "versions": {
            package.name: package.version for package in distributions() if package.name.replace("_", "-") in _PACKAGES
        },
    }


@cache
def matrix_rate(device: str, dtype: torch.dtype, threads: int) -> float:
    """Operations a second: the best of every way in which torch multiplies large square matrices.

    For bytes it is our own choice of product.
    """
    side = _MATRIX_SIDES[device]
    if dtype == torch.int8:
        product = packed(torch.ones(side, side, dtype=dtype))
        return 2 * side**3 / _quickest([partial(product, np.ones((side, side), np.uint8))], threads)
    one, other = torch.randn(2, side, side, device=device).to(dtype)
    ways: list[Job] = [partial(torch.mm, *pair) for pair in ((one, other), (one, other.T), (one.T, other))]
    if device == "cpu" and torch.backends.mkldnn.is_available():
        ways.append(partial(torch.nn.functional.linear, one.to_mkldnn(), other.to_mkldnn()))
    return 2 * side**3 / _quickest(ways, threads)


@cache
def bandwidth(device: str, threads: int) -> float:
    """Bytes a second, read plus written."""
    source, target = torch.ones(2, _COPIED_FLOATS, device=device)
    return 2 * source.nbytes / _quickest([partial(target.copy_, source), partial(target.mul_, 1)], threads)


def least_seconds(work: Work, device: str, threads: int) -> tuple[float, Literal["arithmetic", "memory"]]:
    """The roofline: the longer of the time that the arithmetic needs and the time that the memory does."""
    arithmetic = work.flops / matrix_rate(device, work.dtype, threads)
    memory = work.bytes / bandwidth(device, threads)
    return (arithmetic, "arithmetic") if arithmetic >= memory else (memory, "memory")


def _quickest(ways: list[Job], threads: int) -> float:
    with using_threads(threads):
        return min(timing.least for timing in race(dict(zip("abcd", ways, strict=False)), rounds=8).values())
