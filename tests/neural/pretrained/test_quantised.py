import copy

import pytest
import torch
from torch import nn

from khichdi.neural.pretrained import quantised
from khichdi.neural.pretrained.quantised import QuantisedLinear


@pytest.fixture
def linear():
    torch.manual_seed(0)
    return nn.Linear(96, 40).requires_grad_(False)


def test_it_is_near_the_layer_that_it_was_made_from(linear):
    states = torch.cat([torch.randn(7, 96), torch.zeros(1, 96), torch.ones(1, 96)])
    torch.testing.assert_close(QuantisedLinear(linear)(states), linear(states), atol=0.03, rtol=0)


def test_a_row_owes_nothing_to_its_neighbours(linear):
    layer = QuantisedLinear(linear)
    states = torch.randn(50, 96) * torch.logspace(-2, 2, 50)[:, None]
    assert torch.equal(layer(states), torch.cat([layer(row) for row in states.split(1)]))


def test_byte_products_equal_float_ones_even_at_the_extremes(linear, monkeypatch):
    linear.weight[0] = 1
    states = torch.cat([torch.randn(7, 96), torch.arange(96)[None].clamp(max=1)])
    found = QuantisedLinear(linear)(states)
    monkeypatch.setattr(quantised, "HAS_BYTE_PRODUCTS", False)
    torch.testing.assert_close(found, QuantisedLinear(linear)(states))


def test_it_can_be_copied_after_use(linear):
    layer = QuantisedLinear(linear)
    states = torch.randn(3, 96)
    assert torch.equal(layer(states), copy.deepcopy(layer)(states))
