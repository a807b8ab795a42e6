import multiprocessing
import threading
import time

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from khichdi.runtime.threads import most_threads, one_blas_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def limited_elsewhere():
    """Another thread is within the block, and will soon leave it."""
    entered = threading.Event()

    def hold():
        with one_blas_thread():
            entered.set()
            time.sleep(0.1)

    with one_blas_thread():  # loads both pools
        pass
    with threadpool_limits(2, "blas"):
        before, other = blas_threads(), threading.Thread(target=hold)
        other.start()
        entered.wait()
        yield before
        other.join()


def limit_and_restore(before):
    with one_blas_thread():
        assert blas_threads() == {1}
    assert blas_threads() == before


def test_two_threads_leave_blas_as_it_was(limited_elsewhere):
    limit_and_restore(limited_elsewhere)


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_child_forked_meanwhile_is_neither_locked_nor_limited(limited_elsewhere):
    child = multiprocessing.get_context("fork").Process(target=limit_and_restore, args=[limited_elsewhere], daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0


@pytest.mark.parametrize(("asked", "wanted"), [("1", 1), ("2,1", 2), ("64", 4), ("0", 4), ("", 4), ("many", 4)])
def test_the_users_thread_limit_holds(monkeypatch, asked, wanted):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(4), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert most_threads() == wanted
