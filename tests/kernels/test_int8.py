import pickle

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi_kernels.int8 import avx2, int8_linear, products, reference, tile
from khichdi_kernels.int8.operands import Norm, Weights

PRODUCTS = [products.FloatProduct]
PRODUCTS += [products.OneDnnProduct] if products._has_onednn() else []
PRODUCTS += [products.Avx2Product] if "avx2" in products._features() else []
PRODUCTS += [products.VnniProduct] if "avx512vnni" in products._features() else []


def random_bytes(outputs, inputs):
    return torch.randint(-63, 64, (outputs, inputs), dtype=torch.int8)


def weights_of(matrix, product=products.packed):
    outputs, inputs = matrix.shape
    scales = torch.rand(outputs) / 300
    parts = scales, matrix.sum(1) * scales, torch.randn(outputs), 2.0 ** -(torch.arange(inputs) % 3)
    return Weights(product(matrix), *(part.numpy() for part in parts))


def check_exact(product, matrix):
    levels = torch.randint(256, (112, matrix.shape[1]), dtype=torch.uint8)
    levels[0], levels[1], levels[2] = 255, 255 * (matrix[0] > 0), 255 * (matrix[0] < 0)
    assert np.array_equal(product(matrix)(levels.numpy()), levels.long() @ matrix.long().T)


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_product_is_exact_for_the_largest_weights(product):
    matrix = random_bytes(64, 40)
    matrix[16], matrix[47] = 63, -63
    matrix[48:] //= 2  # these leave room, and the others do not
    check_exact(product, matrix)


@pytest.mark.parametrize("product", PRODUCTS)
@settings(max_examples=20, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), power=st.sampled_from([1, 3]), shift=st.sampled_from([-5, 0, 5]))
def test_the_finest_scales_leave_room(product, seed, power, shift):
    floats = torch.randn(32, 24, generator=torch.Generator().manual_seed(seed)) ** power + shift
    matrix = (floats / avx2.least_scales(floats)[:, None]).round().to(torch.int8)
    assert avx2.has_room(tile.panels_of(matrix, avx2.OUTPUTS)).all()
    check_exact(product, matrix)


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_pickle_holds_plain_weights(product):
    matrix = random_bytes(32, 24)
    assert torch.equal(pickle.loads(pickle.dumps(product(matrix))).unpacked(), matrix)


@pytest.mark.parametrize("product", PRODUCTS)
@pytest.mark.parametrize("activation", [None, "relu", "gelu", "gelu-tanh"])
@pytest.mark.parametrize("has_norm", [False, True])
def test_it_equals_the_reference(product, activation, has_norm):
    weights = weights_of(random_bytes(96, 64), product)
    # On whole levels, so that a last bit cannot round one the other way.
    levels = torch.randint(256, (7, 64)).index_fill(1, torch.tensor([0]), 0).index_fill(1, torch.tensor([1]), 255)
    states = ((levels - 100) * torch.logspace(-3, 0, 7)[:, None]).numpy() / weights.input_gains
    states[0] = 0
    norm = Norm(torch.randn(7, 96).numpy(), *torch.randn(2, 96).numpy(), 1e-5) if has_norm else None
    expected = reference.linear(states, weights, activation, norm)
    found = int8_linear(states, weights, activation=activation, norm=norm)
    torch.testing.assert_close(found, expected, atol=2e-4, rtol=1e-4)


def test_no_rows_give_no_rows():
    assert int8_linear(np.zeros((0, 32), np.float32), weights_of(random_bytes(64, 32))).shape == (0, 64)


def test_states_of_another_width_are_refused():
    with pytest.raises(ValueError, match="32"):
        int8_linear(np.zeros((2, 64), np.float32), weights_of(random_bytes(64, 32)))


@pytest.mark.parametrize(
    ("features", "is_quicker"),
    [
        ("avx2", True),
        ("avx2 avx512f", False),
        ("avx2 avx512f avx512vnni", True),
        ("avx2 avxvnni", True),
        ("neon", False),
    ],
)
def test_bytes_are_chosen_only_where_they_are_quicker(monkeypatch, features, is_quicker):
    monkeypatch.setattr(products, "_features", lambda: set(features.split()))
    monkeypatch.setattr(products, "_has_onednn", lambda: features != "neon")
    assert products.beats_float32() == is_quicker


@pytest.mark.parametrize(
    ("features", "outputs", "chosen"),
    [
        ("avx2 avx512f avx512vnni", 64, "VnniProduct"),
        ("avx2 avx512f avx512vnni", 48, "OneDnnProduct"),
        ("avx2 avx512f avx512vnni amx-int8", 64, "OneDnnProduct"),
        ("avx2 avxvnni", 64, "OneDnnProduct"),
        ("avx2", 48, "Avx2Product"),
    ],
)
@pytest.mark.skipif(not products._has_onednn(), reason="needs x86")
def test_each_processor_gets_a_product_that_it_can_run(monkeypatch, features, outputs, chosen):
    monkeypatch.setattr(products, "_features", lambda: set(features.split()))
    assert type(products.packed(random_bytes(outputs, 32))).__name__ == chosen
