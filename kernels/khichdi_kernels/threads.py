"""Running a Numba kernel on several threads, between torch's operations.

On Linux the two share one OpenMP pool. A pool of our own would fight torch's threads, which
spin for a while after each operation.

That pool does not survive a fork: in the child, Numba kills the process and torch hangs. So a forked child uses none.
"""

import os
import threading
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numba
import torch

from khichdi_kernels.compiling import Kernel
from khichdi_kernels.parts import part_dispatcher
from khichdi_kernels.pool import on_each_worker

# Where Numba finds no OpenMP, two threads that enter its pool together abort the process.
_one_at_a_time = threading.Lock()
_is_forked = False


@cache
def prepare_for_forks() -> None:
    """To be called before any work that may start the pool. A child forked after this computes on one thread."""

    def leave_the_pool() -> None:
        global _is_forked
        _is_forked = True
        torch.set_num_threads(1)

    if hasattr(os, "register_at_fork"):  # Windows has no fork
        os.register_at_fork(after_in_child=leave_the_pool)


def parallel_kernel(**options: Any) -> Callable[[Callable[..., None]], Any]:
    """For a function whose last two parameters are `worker` and `workers`, and which does that worker's share.

    Call it without those two: it runs once for each of torch's threads. The options are those of Numba's `njit`.
    """
    return lambda share: _ParallelKernel(share, options)


class _ParallelKernel(Kernel):
    def __call__(self, *arguments: Any) -> None:
        _start_the_pool()
        workers = 1 if _is_forked else torch.get_num_threads()
        threads = min(workers, numba.config.NUMBA_NUM_THREADS)
        with _one_at_a_time:
            self.dispatcher(threads, workers, *arguments)

    def _entry(self) -> tuple[Callable[..., Any], dict[str, Any]]:
        names = globals() | {"_share": part_dispatcher(self.function, self._options)}
        entry = FunctionType(_run_shares.__code__, names)
        entry.__qualname__ = f"{self.function.__module__}.{self.function.__qualname__}"  # names its machine code
        return entry, {"nogil": True}


_share: Any = None  # each kernel's copy of `_run_shares` has its own


def _run_shares(threads: int, workers: int, *arguments: Any) -> None:
    if not on_each_worker(_share, arguments, workers, threads):
        raise MemoryError("a worker found no room for its arrays")


@cache
def _start_the_pool() -> None:
    prepare_for_forks()
    workers = torch.get_num_threads()
    numba.get_num_threads()
    torch.set_num_threads(workers)  # as it starts, Numba resets the count that they share
