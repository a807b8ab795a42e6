import pytest
import torch
from torch.testing import assert_close

from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.encoders import EncoderSpec, build_encoder
from khichdi.neural.heads import Head, HeadSpec, TaskHeads
from khichdi.neural.network import Network
from khichdi.neural.packed import PackedBatch
from khichdi.neural.training.loop import Plan, train
from khichdi_kernels import use_backend

SENTENCES = ["abca", "", "cd", "dddab", "b"]


def losses_and_probabilities(labels, device):
    torch.manual_seed(0)
    encoder = build_encoder(EncoderSpec(kind="transformer", dim=12, heads=2, hidden=8))
    encoder.attention[0].attention.dropout = 0.2
    embedder = WordEmbedder(words="abcd", dim=12)
    network = Network(embedder=embedder, encoder=encoder, head=TaskHeads([Head(HeadSpec(labels), 12)])).to(device)
    texts, targets = embedder.encode(SENTENCES), torch.tensor([0, -100, 1, len(labels) - 1, 0], device=device)

    def batch_loss(rows):
        return network.head[0].loss(network(PackedBatch.of([texts[row] for row in rows], device)), targets[rows])

    plan = Plan(epochs=8, batch_size=5, rate=0.02, embedding_rate=0.05)
    history = train(network, batch_loss, rows=len(texts), plan=plan, seed=0)
    return [epoch["loss"] for epoch in history], network.logits(texts).sigmoid()


@pytest.mark.parametrize("labels", ["xy", "xyz"])
def test_a_tiny_model_trains_as_it_does_through_the_reference(device, labels):
    losses, probabilities = losses_and_probabilities(labels, device)
    with use_backend("reference"):
        assert_close((losses, probabilities), losses_and_probabilities(labels, device), atol=1e-4, rtol=0)
    assert losses[-1] < 0.7 * losses[0]
