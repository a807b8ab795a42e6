import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from khichdi_kernels import use_backend
from khichdi_kernels.max_pool import max_pool


@given(lengths=st.lists(st.integers(0, 5), min_size=1, max_size=6).filter(any), dim=st.sampled_from([1, 64, 70]))
def test_maxima_and_their_gradient_equal_the_reference(lengths, dim):
    states = torch.randint(-3, 2, (sum(lengths), dim)).float().requires_grad_()  # with ties, and mostly below zero
    offsets, upstream, results = torch.tensor([0, *lengths]).cumsum(0), torch.randn(len(lengths), dim), []
    for backend in ("numba", "reference"):
        with use_backend(backend):
            maxima = max_pool(states, offsets)
        results.append([maxima, *torch.autograd.grad(maxima, states, upstream)])
    assert_close(*results)
