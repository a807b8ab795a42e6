"""Settings of the whole process, under which a large encoder's steps use the same memory again and again."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # as glibc numbers them
_KEPT_BYTES, _LARGEST_BLOCK = 2**30, 2**25


def reuse_memory() -> None:
    """Whatever the user has set in the environment stays."""
    # On a CPU torch keeps a compiled product for each of 1,024 shapes. Packed batches seldom repeat one,
    # and these leftovers pin over a gigabyte of freed memory.
    for cache_size in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache_size, "32")
    # glibc would give a step's gradients back to the system, and the next step would fault every page in again.
    if platform.libc_ver()[0] == "glibc" and not any(name.startswith("MALLOC_") for name in os.environ):
        allocator = ctypes.CDLL(None)
        allocator.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        allocator.mallopt(_MMAP_THRESHOLD, _LARGEST_BLOCK)
