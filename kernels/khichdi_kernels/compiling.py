"""Numba's `njit`, with a cache that never goes stale.

Numba checks only a function's own file, though the compiled code holds the functions and constants of others. So here
the name under which a function is cached carries a checksum of every file of ours that its module imports.
"""

import re
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

from khichdi_kernels.caching import KernelCache

_IMPORT = re.compile(r"^from (khichdi[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_checksum(function.__module__):08x}"
        kernel = njit(**options)(function)
        kernel._cache = KernelCache(function)  # in place of cache=True
        return kernel

    return decorate


@cache
def _checksum(module: str) -> int:
    modules, checksum = [module], 0
    for name in modules:  # it grows as imports are found
        source = Path(sys.modules[name].__file__ or "").read_text(encoding="utf-8")
        checksum = zlib.crc32(source.encode(), checksum)
        for package, names in _IMPORT.findall(source):
            # What is imported from a package is a module of its own, or else a name in that package.
            parts = (f"{package}.{part}" for part in re.findall(r"\w+", names))
            found = dict.fromkeys(part if part in sys.modules else package for part in parts)
            modules += [each for each in found if each not in modules]
    return checksum
