import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi_kernels import linear as module
from khichdi_kernels.linear import linear


@pytest.fixture(autouse=True, scope="module")
def as_with_avx512():
    """oneDNN runs without it too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_has_onednn_with_avx512", torch.backends.mkldnn.is_available)
        yield


@settings(max_examples=25, deadline=None, derandomize=True)
@given(rows=st.integers(0, 600), inputs=st.sampled_from([8, 256, 300]), is_strided=st.booleans())
def test_a_prediction_equals_torchs(rows, inputs, is_strided):
    states = torch.randn(inputs, rows).T if is_strided else torch.randn(rows, inputs)
    layer = torch.nn.Linear(inputs, 260)
    with torch.inference_mode():
        torch.testing.assert_close(linear(states, layer.weight, layer.bias), layer(states), atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("shape", [(256,), (5, 256), (3, 5, 256)])
def test_it_takes_what_torchs_takes(shape):
    operands = torch.randn(shape), torch.randn(256, 256).T / 16, torch.randn(512)[::2]
    with torch.no_grad():
        torch.testing.assert_close(linear(*operands), torch.nn.functional.linear(*operands), atol=1e-5, rtol=1e-5)


def test_onednn_meets_few_shapes(monkeypatch):
    row_counts = set()

    def product(rows, *_):
        row_counts.add(len(rows))
        return rows

    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", product)
    weight, bias = torch.zeros(256, 256), torch.zeros(256)
    with torch.no_grad():
        for rows in range(1, 2100, 13):
            linear(torch.zeros(rows, 256), weight, bias)
    assert len(row_counts) <= 16


def test_training_gets_its_gradient():
    layer = torch.nn.Linear(256, 256)
    linear(torch.ones(3, 256), layer.weight, layer.bias).sum().backward()
    assert torch.equal(layer.weight.grad, torch.full((256, 256), 3.0))


def test_mixed_precision_holds():
    layer = torch.nn.Linear(256, 256)
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        assert linear(torch.ones(3, 256), layer.weight, layer.bias).dtype == torch.bfloat16
