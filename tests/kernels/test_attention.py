from itertools import pairwise

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import scaled_dot_product_attention
from torch.testing import assert_close

from khichdi_kernels import packed_attention, use_backend
from khichdi_kernels.backends import backend_for


def problem(lengths, heads=2, size=16, device="cpu", dtype=torch.float32):
    """Query, key, value and the output's gradient; and the offsets."""
    tensors = [torch.randn(sum(lengths), heads, size).to(device, dtype) for _ in range(4)]
    return tensors, torch.tensor([0, *lengths], device=device).cumsum(0)


def output_and_gradients(tensors, offsets, **options):
    inputs = [tensor.detach().requires_grad_() for tensor in tensors[:3]]
    out = packed_attention(*inputs, offsets, **options)
    return [out.detach(), *torch.autograd.grad(out, inputs, tensors[3])]


def assert_as_exact_as_torch(tensors, offsets, **options):
    """Against float64, the kernel may err twice as much as plain PyTorch in the same precision."""
    ours = output_and_gradients(tensors, offsets, **options)
    with use_backend("reference"):
        plain = output_and_gradients(tensors, offsets, **options)
        exact = output_and_gradients([tensor.double() for tensor in tensors], offsets, **options)
    for got, rough, wanted in zip(ours, plain, exact, strict=True):
        assert got.dtype == tensors[0].dtype
        rounding = 8 * torch.finfo(got.dtype).eps * max(1, wanted.abs().max())
        assert (got - wanted).abs().max() <= 2 * (rough - wanted).abs().max() + rounding


def test_the_reference_is_torchs_attention_on_each_sequence():
    (query, key, value, _), offsets = problem([3, 0, 7, 1], dtype=torch.float64)
    alone = [
        scaled_dot_product_attention(*(x[start:end].transpose(0, 1) for x in (query, key, value))).transpose(0, 1)
        for start, end in pairwise(offsets.tolist())
    ]
    assert_close(packed_attention(query, key, value, offsets), torch.cat(alone))


@pytest.mark.parametrize(
    ("lengths", "heads", "size"),
    [
        ([0, 1, 0, 33, 32, 0], 2, 16),
        ([65, 5], 3, 50),
        ([200], 1, 24),
        ([4, 9], 1, 1),
        ([7], 2, 128),
        ([7], 2, 130),
        ([3, 1, 0] * 11, 1, 8),
    ],
)
def test_odd_shapes(device, lengths, heads, size):
    assert_as_exact_as_torch(*problem(lengths, heads, size, device))


@pytest.mark.parametrize("dropout", [0.0, 0.3])
def test_each_precision_with_and_without_dropout(device, dtype, dropout):
    assert_as_exact_as_torch(*problem([5, 70, 18], 2, 20, device, dtype), dropout=dropout, seed=2**31 - 1)


@settings(max_examples=12)
@given(st.lists(st.integers(0, 40), min_size=1, max_size=3).filter(sum), st.integers(1, 40), st.integers(0, 2**40))
def test_any_lengths(device, lengths, size, seed):
    assert_as_exact_as_torch(*problem(lengths, 1, size, device), dropout=0.5, seed=seed)


def test_large_scores_stay_finite(device):
    tensors, offsets = problem([40, 3], device=device)
    tensors[0] *= 1000
    assert all(result.isfinite().all() for result in output_and_gradients(tensors, offsets))


def test_dropout_keeps_its_share_and_follows_torchs_seed(device):
    zeros, offsets = torch.zeros(64, 2, 64, device=device), torch.tensor([0, 64])
    identity = torch.eye(64, device=device)[:, None].expand(64, 2, 64)
    torch.manual_seed(1)
    weights, others = (packed_attention(zeros, zeros, identity, offsets, dropout=0.25) for _ in range(2))
    torch.manual_seed(1)
    assert torch.equal(weights, packed_attention(zeros, zeros, identity, offsets, dropout=0.25))
    assert not torch.equal(weights, others)
    assert not torch.equal(weights[:, 0], weights[:, 1])
    assert (weights == 0).float().mean().item() == pytest.approx(0.25, abs=0.02)
    assert weights.sum(-1).mean().item() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("step", [1, 2])
def test_strided_inputs_and_a_broadcast_gradient(device, step):
    fused = torch.randn(12, 3, 2, 32, device=device, requires_grad=True)
    before, offsets = fused.detach().clone(), torch.tensor([0, 5, 12])
    views = fused[..., ::step].unbind(1)
    out = packed_attention(*views, offsets)
    out.sum().backward()
    dense = output_and_gradients([*(view.contiguous() for view in views), torch.ones_like(out)], offsets)
    assert torch.equal(out, dense[0])
    assert torch.equal(fused.grad[..., ::step], torch.stack(dense[1:], 1))
    assert torch.equal(fused, before)


def test_gradients_switched_off(device):
    tensors, offsets = problem([4, 6], device=device)
    with torch.no_grad():
        out = packed_attention(*(tensor.requires_grad_() for tensor in tensors[:3]), offsets)
    assert not out.requires_grad
    assert torch.equal(out, output_and_gradients(tensors, offsets)[0])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_sequence_is_untouched_by_its_neighbour(backend, device):
    tensors, offsets = problem([40, 3], device=device)
    clean = output_and_gradients(tensors, offsets)
    for tensor in tensors:
        tensor[:40] = torch.nan if backend == "numba" else 1e4
    for got, wanted in zip(output_and_gradients(tensors, offsets), clean, strict=True):
        assert torch.equal(got[40:], wanted[40:])


def test_no_tokens(device):
    assert [result.shape for result in output_and_gradients(*problem([0, 0], device=device))] == [(0, 2, 16)] * 4


@pytest.mark.parametrize("offsets", [[1, 6], [0, 5], [0, 7], [0, 4, 3, 6], []])
def test_offsets_that_would_read_out_of_bounds_are_refused(offsets):
    tensors, _ = problem([6])
    with pytest.raises(ValueError, match="offsets must rise"):
        packed_attention(*tensors[:3], torch.tensor(offsets, dtype=torch.int64))
    with pytest.raises(ValueError, match="whole numbers"):
        packed_attention(*tensors[:3], torch.tensor(offsets, dtype=torch.float32))


def test_the_entry_point_picks_by_device_and_precision():
    assert backend_for(torch.ones(1), "attention") == "numba"
    assert backend_for(torch.ones(1).double(), "attention") == "reference"
    if torch.cuda.is_available():
        assert backend_for(torch.ones(1).cuda(), "loss", "hinge_loss") == "triton"
