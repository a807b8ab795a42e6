from unittest.mock import patch

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from khichdi.neural.encoders import EncoderSpec, build_encoder
from khichdi.neural.packed import Encoded, PackedBatch
from khichdi.neural.training.loop import seeded
from khichdi_kernels.layer import is_tuned


def layer_and_batch(lengths, dim=64, hidden=32):
    with seeded(len(lengths)):
        encoder = build_encoder(EncoderSpec(kind="transformer", dim=dim, heads=2, hidden=hidden, dropout=0.3))
        for weight in encoder.parameters():
            torch.nn.init.normal_(weight, std=0.2)
        states = torch.randn(sum(lengths), dim, requires_grad=True)
    return encoder, states, PackedBatch.of([Encoded.of_bags([[0]] * size) for size in lengths])


@given(
    st.lists(st.sampled_from([0, 1, 7, 50, 101]), max_size=3).filter(any),
    st.sampled_from([32, 96]),
    st.sampled_from([32, 64]),
    st.booleans(),
)
def test_outputs_and_gradients_equal_those_of_the_blocks(lengths, dim, hidden, has_dropout):
    encoder, states, batch = layer_and_batch(lengths, dim, hidden)

    def results():
        with seeded(0):
            outputs = encoder.train(has_dropout)(states, batch)
            return outputs, *torch.autograd.grad(outputs, [states, *encoder.parameters()], torch.randn_like(outputs))

    assert is_tuned(states, hidden)
    with patch("khichdi.neural.encoders.is_tuned", return_value=False):
        of_blocks = results()
    assert_close(results(), of_blocks, atol=1e-4, rtol=1e-4)


def test_a_weight_that_changes_before_the_backward_pass_is_refused():
    encoder, states, batch = layer_and_batch([3])
    outputs = encoder(states, batch)
    torch.nn.init.zeros_(next(encoder.parameters()))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        outputs.sum().backward()
