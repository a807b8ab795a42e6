import pytest
import torch
from torch.testing import assert_close

from khichdi_kernels import use_backend
from khichdi_kernels.lazy_adam import lazy_adam_step


@pytest.mark.parametrize(("dim", "is_reference"), [(37, False), (300, False), (37, True)])
def test_equals_torchs_sparse_adam(backend, device, dim, is_reference):
    ours = torch.randn(20, dim, device=device)
    torchs, moments = ours.clone().requires_grad_(), torch.zeros(20, 2, dim, device=device)
    optimiser = torch.optim.SparseAdam([torchs], lr=0.1, eps=1e-5)
    for step, rows in enumerate([[3, 1, 3, 19], [0], [], [1, 1, 1, 2]], start=1):
        values = torch.randn(len(rows), dim)
        torchs.grad = torch.sparse_coo_tensor([rows], values, (20, dim), check_invariants=True).to(device)
        with use_backend("reference" if is_reference else backend):
            lazy_adam_step(ours, torchs.grad, moments, step=step, rate=0.1, epsilon=1e-5)
        optimiser.step()
        assert_close(ours, torchs.detach())
