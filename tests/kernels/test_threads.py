import numpy as np
import pytest
import torch

from khichdi_kernels.threads import parallel_kernel


@parallel_kernel()
def count_visits(visits, step, failing, worker, workers):
    if worker == failing:
        raise MemoryError
    visits[worker] += step * workers


@pytest.fixture
def set_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_each_worker_runs_once_even_if_there_are_fewer_threads(set_threads, workers):
    set_threads(workers)
    visits = np.zeros(8)
    count_visits(visits, 0.5, -1)
    assert visits.tolist() == [workers / 2] * workers + [0] * (8 - workers)
    assert torch.get_num_threads() == workers


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_of_one_worker_is_raised(set_threads, workers):
    set_threads(workers)
    with pytest.raises(MemoryError):
        count_visits(np.zeros(8), 0.5, workers - 1)
