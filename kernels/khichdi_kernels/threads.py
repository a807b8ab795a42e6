"""Running a parallel Numba kernel between torch's operations.

On Linux the two share one OpenMP pool. A pool of our own would fight torch's threads, which
spin for a while after each operation.

That pool does not survive a fork: in the child, Numba kills the process and torch hangs. So a forked child uses none.
"""

import os
import threading
from functools import cache
from typing import Any

import numba
import torch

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


def run_parallel(kernel: Any, *arguments: Any) -> None:
    """Call `kernel(*arguments, workers)` with as many workers as torch has threads.

    The kernel must be no more than a `prange` over the workers, whose body calls compiled code.
    """
    if _is_forked:
        kernel.function(*arguments, 1)
        return
    prepare_for_forks()
    workers = torch.get_num_threads()
    with _one_at_a_time:
        # An idle thread would still have to be woken, which on a busy machine takes milliseconds.
        numba.set_num_threads(min(workers, numba.config.NUMBA_NUM_THREADS))
        kernel(*arguments, workers)
    if torch.get_num_threads() != workers:  # Numba's first call resets the shared count
        torch.set_num_threads(workers)
