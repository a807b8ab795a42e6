"""How many threads may work at once."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_limiting = threading.RLock()  # or a second thread would take the limit for the setting to put back


def most_threads() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS if that is fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return min(cores, int(asked))
    return cores


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """NumPy and SciPy each have a pool of threads that spin between products, and so take the cores from the other's.

    A loop of small products that goes to and fro between them is up to ten times quicker with neither.
    """
    pools = _pools()
    with _limiting, pools.limit(limits=1, user_api="blas"):
        yield


@cache
def _pools() -> Any:
    """Looking for them takes longer than a small calibration."""
    import scipy.linalg  # noqa: F401  (it loads SciPy's)
    from threadpoolctl import ThreadpoolController

    if hasattr(os, "register_at_fork"):  # a fork waits, or the child would keep the lock and the limit for ever
        os.register_at_fork(
            before=_limiting.acquire, after_in_parent=_limiting.release, after_in_child=_limiting.release
        )
    return ThreadpoolController()
