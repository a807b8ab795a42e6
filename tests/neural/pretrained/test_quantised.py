import copy
from functools import cache

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from khichdi.neural.pretrained.bert import BertEncoder, BertSpec
from khichdi.neural.pretrained.quantised import QuantisedLinear, quantised_copy
from khichdi.neural.pretrained.sentences import packed

SIZES = {
    "dim": 64,
    "heads": 2,
    "hidden": 96,
    "positions": 80,
    "epsilon": 1e-12,
    "dropout": 0.1,
    "attention_dropout": 0.1,
}
FAMILIES = {
    "bert": {"layer_order": [0, 1], "embedding_dim": 64, "projects": False, "activation": "gelu"},
    "albert": {"layer_order": [0, 0, 0], "embedding_dim": 32, "projects": True, "activation": "gelu-tanh"},
}


@pytest.fixture
def linear():
    torch.manual_seed(0)
    return nn.Linear(96, 40).requires_grad_(False)


def random_bert(family):
    torch.manual_seed(0)
    bert = BertEncoder(BertSpec(**SIZES, **FAMILIES[family])).requires_grad_(False).eval()
    for weight in bert.parameters():
        weight += 0.05 * torch.randn_like(weight)
    return bert


def inputs(bert, passages):
    table = torch.randn(50, bert.spec.embedding_dim, generator=torch.Generator().manual_seed(0))
    batch = packed(passages)
    return table[batch.pieces], batch


def quantised(bert):
    return quantised_copy(bert, *inputs(bert, [range(20)]))


@cache
def quantised_bert(family):
    return quantised(random_bert(family))


def test_it_is_near_the_layer_that_it_was_made_from(linear):
    states = torch.cat([torch.randn(7, 96), torch.zeros(1, 96), torch.ones(1, 96)])
    torch.testing.assert_close(QuantisedLinear.for_storing(linear)(states), linear(states), atol=0.03, rtol=0)


def test_it_can_be_copied_after_use(linear):
    layer = QuantisedLinear.for_storing(linear)
    states = torch.randn(3, 96)
    assert torch.equal(layer(states), copy.deepcopy(layer)(states))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_copy_is_near_its_encoder_and_leaves_that_as_it_was(family):
    bert = random_bert(family)
    states, batch = inputs(bert, [range(30, 50), [3], range(45)])
    expected = bert(states, batch)
    rounded = quantised(bert)
    torch.testing.assert_close(rounded(states, batch), expected, atol=0.1, rtol=0)
    assert torch.equal(rounded.summaries(states, batch), rounded(states, batch)[batch.offsets[:-1]])
    assert torch.equal(bert(states, batch), expected)


def test_a_huge_column_costs_the_others_little():
    bert = random_bert("bert")
    bert.norm.bias[5] = 100
    project = bert.layers[0].mixing.attention.project
    project.weight[:, 5] /= 100
    states = bert.norm(torch.randn(30, 64))
    error = quantised(bert).layers[0].mixing.attention.project(states) - project(states)
    plain_error = QuantisedLinear.for_storing(project)(states) - project(states)
    assert error.std() < plain_error.std() / 3


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(0, 49), min_size=1, max_size=80), min_size=1, max_size=6), st.integers(1, 3))
def test_a_text_owes_nothing_to_its_neighbours_or_to_the_threads(family, passages, threads):
    bert = quantised_bert(family)
    alone = torch.cat([bert(*inputs(bert, [pieces])) for pieces in passages])
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        assert torch.equal(bert(*inputs(bert, passages)), alone)
    finally:
        torch.set_num_threads(threads_before)
