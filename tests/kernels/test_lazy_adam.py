import pytest
import torch
from torch.testing import assert_close

from khichdi_kernels import use_backend
from khichdi_kernels.lazy_adam import lazy_adam_step


@pytest.mark.parametrize("name", ["numba", "reference"])
def test_equals_torchs_sparse_adam(name):
    ours = torch.randn(20, 37)
    torchs, moments = ours.clone().requires_grad_(), torch.zeros(20, 2, 37)
    optimiser = torch.optim.SparseAdam([torchs], lr=0.1, eps=1e-5)
    for step, rows in enumerate([[3, 1, 3, 19], [0], [], [1, 1, 1, 2]], start=1):
        torchs.grad = torch.sparse_coo_tensor([rows], torch.randn(len(rows), 37), (20, 37), check_invariants=True)
        with use_backend(name):
            lazy_adam_step(ours, torchs.grad, moments, step=step, rate=0.1, epsilon=1e-5)
        optimiser.step()
        assert_close(ours, torchs.detach())
