"""Running a parallel Numba kernel between torch's operations.

On Linux the two share one OpenMP pool. A pool of our own would fight torch's threads, which
spin for a while after each operation.
"""

import threading
from collections.abc import Callable
from typing import Any

import numba
import torch

# Where Numba finds no OpenMP, two threads that enter its pool together abort the process.
_one_at_a_time = threading.Lock()


def run_parallel(kernel: Callable[..., None], *arguments: Any) -> None:
    """Call `kernel(*arguments, workers)` with as many workers as torch has threads."""
    workers = torch.get_num_threads()
    with _one_at_a_time:
        # An idle thread would still have to be woken, which on a busy machine takes milliseconds.
        numba.set_num_threads(min(workers, numba.config.NUMBA_NUM_THREADS))
        kernel(*arguments, workers)
    if torch.get_num_threads() != workers:  # Numba's first call resets the shared count
        torch.set_num_threads(workers)
