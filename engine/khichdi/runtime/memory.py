"""Giving freed memory back to the system."""

import ctypes
import platform


def release_memory() -> None:
    """After work on many arrays of some megabytes. glibc would keep their pages, which larger arrays cannot use."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
