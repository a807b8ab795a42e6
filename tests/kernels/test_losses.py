import math
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional
from torch.testing import assert_close

from khichdi_kernels import binary_cross_entropy, cross_entropy, focal_loss, hinge_loss, kl_divergence, use_backend

each_reduction = pytest.mark.parametrize("reduction", ["mean", "sum", "none"])


def loss_and_gradient(loss_function, logits, *arguments, **options):
    logits = logits.detach().requires_grad_()
    loss = loss_function(logits, *arguments, **options)
    upstream = torch.linspace(0.5, 2, loss.numel()).view_as(loss).to(loss)
    return loss.detach().double(), torch.autograd.grad(loss, logits, upstream)[0].double()


def assert_equals_torch(ours, torchs, logits, targets, **options):
    """Both the kernel and our reference, against PyTorch in float64."""
    exact = {name: value.double() if torch.is_tensor(value) else value for name, value in options.items()}
    wide_targets = targets.double() if targets.is_floating_point() else targets
    wanted = loss_and_gradient(torchs, logits.double(), wide_targets, **exact)
    tolerance = max(1e-5, 2 * torch.finfo(logits.dtype).eps)
    assert_close(loss_and_gradient(ours, logits, targets, **options), wanted, atol=tolerance, rtol=tolerance)
    with use_backend("reference"):
        assert_close(loss_and_gradient(ours, logits.double(), wide_targets, **exact), wanted)


def plain_focal(logits, targets, gamma=2, weight=None, reduction="mean"):
    logs = logits.log_softmax(1)
    terms = (1 - logs.exp()).clamp(min=1e-30) ** gamma * logs
    return functional.nll_loss(terms, targets, weight, reduction=reduction)


def plain_hinge(logits, targets, reduction="mean"):
    return logits.shape[1] * functional.multi_margin_loss(logits, targets, reduction=reduction)


def plain_kl(logits, targets, smoothing=0.0, reduction="mean"):
    wanted = targets if targets.ndim == 2 else functional.one_hot(targets, logits.shape[1]).to(logits)
    wanted = wanted * (1 - smoothing) + smoothing / logits.shape[1]
    rows = functional.kl_div(logits.log_softmax(1), wanted, reduction="none").sum(1)
    return rows if reduction == "none" else getattr(rows, reduction)()


OVER_CLASSES = {
    "ce": (cross_entropy, functional.cross_entropy),
    "focal": (focal_loss, plain_focal),
    "root-focal": (partial(focal_loss, gamma=0.5), partial(plain_focal, gamma=0.5)),
    "hinge": (hinge_loss, plain_hinge),
    "kl": (partial(kl_divergence, smoothing=0.1), partial(plain_kl, smoothing=0.1)),
    "one-hot-kl": (kl_divergence, functional.cross_entropy),
}
each_loss = pytest.mark.parametrize(("ours", "plain"), OVER_CLASSES.values(), ids=OVER_CLASSES)


@each_loss
@each_reduction
def test_each_loss_equals_its_formula(device, dtype, ours, plain, reduction):
    logits, targets = (torch.randn(9, 5) * 2).to(device, dtype), torch.randint(5, (9,), device=device)
    assert_equals_torch(ours, plain, logits, targets, reduction=reduction)


@each_loss
def test_an_ignored_row_is_as_if_absent(device, ours, plain):
    logits, targets = torch.randn(3, 4, device=device), torch.tensor([-100, 1, 2], device=device)
    loss, gradient = loss_and_gradient(ours, logits, targets)
    assert_close((loss, gradient[1:]), loss_and_gradient(plain, logits[1:], targets[1:]), atol=1e-5, rtol=0)
    assert not gradient[0].any()


@pytest.mark.parametrize("classes", [3, 1500])
@pytest.mark.parametrize("smoothing", [0, 0.2])
def test_soft_targets_with_zeros_and_an_empty_row(device, dtype, classes, smoothing):
    logits, targets = torch.randn(4, classes).to(device, dtype), torch.rand(4, classes, device=device)
    targets[0, 0] = 0
    targets /= targets.sum(1, keepdim=True)
    assert_equals_torch(kl_divergence, plain_kl, logits, targets, smoothing=smoothing)
    targets[3] = 0
    with_empty, without = (kl_divergence(logits[:rows], targets[:rows], smoothing=smoothing) for rows in (4, 3))
    assert_close(with_empty, without)


@pytest.mark.parametrize("name", ["ce", "focal"])
@each_reduction
def test_class_weights_and_an_ignored_target(device, dtype, name, reduction):
    logits, targets = torch.randn(3, 3).to(device, dtype), torch.tensor([-100, 1, 2], device=device)
    weight = torch.tensor([0.2, 1.5, 3.0], device=device)
    assert_equals_torch(*OVER_CLASSES[name], logits, targets, weight=weight, reduction=reduction)


@each_loss
@settings(max_examples=10)
@given(st.integers(1, 300), st.sampled_from([1, 2, 5, 6, 33]), st.sampled_from([0.1, 1, 30]))
def test_any_shape(device, ours, plain, rows, classes, scale):
    logits, targets = torch.randn(rows, classes, device=device) * scale, torch.randint(classes, (rows,), device=device)
    assert_equals_torch(ours, plain, logits, targets, reduction="none")


@each_loss
@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_more_rows_than_a_tile(device, ours, plain, reduction):
    logits, targets = torch.randn(300, 5, device=device), torch.randint(5, (300,), device=device)
    assert_equals_torch(ours, plain, logits, targets, reduction=reduction)


@each_loss
def test_a_row_wider_than_a_tile(device, ours, plain):
    assert_equals_torch(ours, plain, torch.randn(2, 1100, device=device), torch.tensor([3, 1099], device=device))


def test_a_row_wider_than_a_tile_with_classes_masked_out(device):
    logits, targets = torch.randn(3, 2500, device=device), torch.tensor([1100, 2499, 2000], device=device)
    logits[:, :1050] = -torch.inf
    assert_equals_torch(cross_entropy, functional.cross_entropy, logits, targets)


def test_unused_lanes_stay_out_of_the_sum(device):
    loss = cross_entropy(torch.full((1, 3), -10.0, device=device), torch.tensor([1], device=device))
    assert loss.item() == pytest.approx(math.log(3))


@each_reduction
@pytest.mark.parametrize("shape", [(1,), (1500,), (7, 3)])
def test_binary(device, dtype, reduction, shape):
    logits, targets = (torch.randn(shape) * 4).to(device, dtype), torch.rand(shape, device=device)
    torchs = functional.binary_cross_entropy_with_logits
    assert_equals_torch(binary_cross_entropy, torchs, logits, targets, reduction=reduction)


def test_binary_at_the_extremes_and_with_an_ignored_target(device):
    logits, targets = torch.tensor([-500.0, 500, 0, 7], device=device), torch.tensor([1, 1, 0, -100], device=device)
    loss, gradient = loss_and_gradient(binary_cross_entropy, logits, targets)
    assert loss.item() == pytest.approx((500 + math.log(2)) / 3)
    assert gradient.tolist() == pytest.approx([-1 / 6, 0, 1 / 12, 0])


@pytest.fixture(params=[cross_entropy, focal_loss, hinge_loss, kl_divergence, binary_cross_entropy])
def either(request):
    """A loss, and the shape of one row of its logits."""
    return request.param, () if request.param is binary_cross_entropy else (4,)


@pytest.mark.parametrize("rows", [0, 5])
def test_no_targets_give_zero_loss_and_zero_gradient(device, either, rows):
    function, row = either
    logits, targets = torch.randn(rows, *row, device=device), torch.full((rows,), -100, device=device)
    loss, gradient = loss_and_gradient(function, logits, targets)
    assert loss == 0
    assert not gradient.any()


def test_strided_inputs_a_broadcast_gradient_and_no_gradient(device, either):
    function, row = either
    wide = torch.randn(6, *row, 2, device=device, requires_grad=True)
    targets, before = torch.randint(2, (6, 2), device=device)[:, 0], wide.detach().clone()
    dense = wide[..., 0].detach().contiguous().requires_grad_()
    strided_loss = function(wide[..., 0], targets, reduction="none")
    dense_loss = function(dense, targets.contiguous(), reduction="none")
    strided_loss.sum().backward(retain_graph=True)
    strided_loss.sum().backward()
    dense_loss.backward(torch.full_like(dense_loss, 2))
    assert torch.equal(strided_loss, dense_loss)
    assert torch.equal(wide.grad[..., 0], dense.grad)
    with torch.no_grad():
        assert torch.equal(function(wide[..., 0], targets, reduction="none"), dense_loss)
    assert torch.equal(wide, before)


def test_a_nan_logit_is_not_hidden(device, either):
    function, row = either
    logits = torch.zeros(40, *row, device=device)
    logits.view(-1)[1] = torch.nan
    assert function(logits, torch.zeros(40, dtype=torch.long, device=device)).isnan()


@pytest.mark.parametrize("loss", [cross_entropy, hinge_loss, kl_divergence])
@pytest.mark.parametrize("target", [3, -1])
def test_a_target_that_is_no_class_never_passes_in_silence(backend, device, loss, target):
    arguments = torch.zeros(1, 3, device=device), torch.tensor([target], device=device)
    if backend == "triton":
        assert loss(*arguments).isnan()
    else:
        with pytest.raises(IndexError, match="neither a class"):
            loss(*arguments)
