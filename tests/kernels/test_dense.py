import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from khichdi.neural.encoders import EncoderSpec, build_encoder
from khichdi.neural.packed import Encoded, PackedBatch
from khichdi_kernels.dense import cpu, reference


@given(st.sampled_from([0, 1, 7, 50, 101]), st.sampled_from([5, 64]), st.sampled_from([32, 96]), *[st.booleans()] * 2)
@torch.no_grad()
def test_equals_the_reference(rows, inputs, outputs, relu, has_norm):
    norm = torch.nn.LayerNorm(outputs)
    norm.weight.normal_(), norm.bias.normal_()
    layer = torch.randn(rows, inputs), torch.randn(outputs, inputs), torch.randn(outputs)
    then = (torch.randn(rows, outputs), norm) if has_norm else None
    assert_close(cpu.dense(*layer, relu, then), reference.dense(*layer, relu, then), atol=1e-4, rtol=1e-5)


@torch.no_grad()
def test_a_transformer_predicts_what_its_blocks_give_in_training():
    encoder = build_encoder(EncoderSpec(kind="transformer", dim=64, heads=2, hidden=128, layers=2))
    batch, states = PackedBatch.of([Encoded.of_bags([[0]] * size) for size in (3, 0, 60)]), torch.randn(63, 64)
    assert_close(encoder.eval()(states, batch), encoder.train()(states, batch), atol=1e-5, rtol=1e-5)
