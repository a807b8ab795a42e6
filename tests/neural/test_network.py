import numpy as np
import pytest
import torch
from torch import nn

from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.encoders import EncoderSpec, build_encoder
from khichdi.neural.heads import Head, HeadSpec, TaskHeads, pool
from khichdi.neural.layers import instance_norm
from khichdi.neural.network import Network
from khichdi.neural.packed import Encoded, PackedBatch
from khichdi.neural.training.loop import seeded
from recipes.hindi_bengali_transfer.parts import freeze, with_embedder

WORDS = list("abcdefgh")
SENTENCES = [list("abc"), [], list("hgfedcba") * 40, ["unknown"], list("cba")]
each_encoder = pytest.mark.parametrize("kind", ["transformer", "attention", "lstm", "bilstm"])


def network_of(kind, pooling="mean"):
    with seeded(0):
        return Network(
            embedder=WordEmbedder(words=WORDS, dim=12),
            encoder=build_encoder(EncoderSpec(kind=kind, dim=12, heads=2, hidden=8, dropout=0.5)),
            head=TaskHeads([Head(HeadSpec("xyz", pooling), 12)]),
            dropout=0.5,
        ).eval()


def probabilities(network, sequences):
    return network.logits(sequences).softmax(1).numpy()


@each_encoder
@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_a_text_scores_the_same_alone_and_in_a_batch(kind, pooling):
    network = network_of(kind, pooling)
    encoded = network.embedder.encode(SENTENCES)
    together = probabilities(network, encoded)
    np.testing.assert_allclose(together.sum(1), 1, atol=1e-6)
    np.testing.assert_allclose(together, np.concatenate([probabilities(network, [one]) for one in encoded]), atol=1e-5)
    assert probabilities(network, []).shape == (0, 3)


@each_encoder
def test_only_the_attention_baseline_is_blind_to_word_order(kind):
    network = network_of(kind)
    forwards, *_, backwards = probabilities(network, network.embedder.encode(SENTENCES))
    assert np.allclose(forwards, backwards, atol=1e-6) == (kind == "attention")


def test_attention_equals_torchs_own():
    network = network_of("attention")
    ours, theirs = network.encoder.block.attention, nn.MultiheadAttention(12, 2)
    theirs.in_proj_weight, theirs.in_proj_bias, theirs.out_proj = ours.project.weight, ours.project.bias, ours.output
    batch = PackedBatch.of(network.embedder.encode(SENTENCES[:1]))
    states = network.embedder(batch)
    torch.testing.assert_close(ours(states, batch), theirs(states, states, states)[0])


def test_a_swap_copies_the_other_parts():
    source = network_of("transformer")
    freeze(source, "head")
    embedder = WordEmbedder(words=["new"], dim=12)
    copy = with_embedder(source, embedder)
    assert copy.embedder is embedder
    assert source.embedder.words == WORDS
    assert torch.equal(copy.head[0].output.weight, source.head[0].output.weight)
    assert copy.head[0].output.weight.requires_grad
    assert not source.head[0].output.weight.requires_grad


def test_an_unseen_word_gets_the_vector_of_its_known_grams():
    embedder = WordEmbedder(words=["bad"], dim=2, grams=["ba", "ad", "zz"], gram_gain=3)
    with torch.no_grad():
        embedder.weight[1:] = 1
    vectors = embedder(PackedBatch.of(embedder.encode([["badly", "fine"]])))
    torch.testing.assert_close(vectors, torch.tensor([[3 * 2**0.5] * 2, [0, 0]]))


@each_encoder
def test_a_long_text_is_read_in_windows_and_pooled_whole(kind):
    network = network_of(kind)
    halves = network.logits(network.embedder.encode([list("abcd"), list("efgh")]))
    network.window = 4
    torch.testing.assert_close(network.logits(network.embedder.encode([[], list("abcdefgh")]))[1], halves.mean(0))


@pytest.mark.parametrize("sizes", [(3, 0, 5), (0, 2, 0), (0,)])
def test_a_maximum_and_its_gradient_are_each_sequences_own(sizes):
    batch = PackedBatch.of([Encoded.of_bags([[0]] * size) for size in sizes])
    states = torch.randn(sum(sizes), 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
    expected = torch.stack([own.amax(0) if len(own) else own.sum(0) for own in states.split(sizes)])
    pooled = pool(states, batch, "max")
    torch.testing.assert_close(pooled, expected)
    torch.testing.assert_close(pooled, pool(states.detach(), batch, "max"))
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), states) for each in (pooled, expected)))


def test_instance_norm_is_torchs_within_each_sequence():
    batch = PackedBatch.of([Encoded.of_bags([[0]] * size) for size in (3, 0, 5)])
    states = torch.randn(8, 4, generator=torch.Generator().manual_seed(0))
    expected = [torch.nn.functional.instance_norm(own.T[None])[0].T for own in states.split([3, 5])]
    torch.testing.assert_close(instance_norm(states, batch), torch.cat(expected))


@pytest.mark.parametrize("has_positions", [True, False])
def test_only_positions_tell_word_order(has_positions):
    encoder = build_encoder(EncoderSpec(kind="transformer", dim=8, hidden=8, has_positions=has_positions))
    batch, states = PackedBatch.of([Encoded.of_bags([[0]] * 4)]), torch.randn(4, 8)
    assert torch.allclose(encoder(states, batch).flip(0), encoder(states.flip(0), batch), atol=1e-5) != has_positions
