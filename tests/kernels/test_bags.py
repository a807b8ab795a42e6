import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from khichdi_kernels import use_backend
from khichdi_kernels.bags import sum_bags


@given(bags=st.lists(st.lists(st.integers(0, 8), max_size=20), max_size=6), dim=st.sampled_from([3, 64, 70]))
def test_sums_and_their_gradient_equal_the_reference(bags, dim):
    pieces = torch.tensor([piece for bag in bags for piece in bag], dtype=torch.int64)
    offsets, table = torch.tensor([0, *map(len, bags)]).cumsum(0), torch.randn(9, dim, requires_grad=True)
    upstream, results = torch.randn(len(bags), dim), []
    for backend in ("numba", "reference"):
        with use_backend(backend):
            sums = sum_bags(table, pieces, offsets, words=4, gain=3.0)
        results.append([sums, torch.autograd.grad(sums, table, upstream)[0].to_dense()])
    assert_close(*results, atol=1e-4, rtol=1e-5)


def test_a_piece_outside_the_table_is_refused():
    with pytest.raises(IndexError):
        sum_bags(torch.zeros(2, 4), torch.tensor([2]), torch.tensor([0, 1]), words=1, gain=1.0)
