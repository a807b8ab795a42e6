from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from khichdi.data.arrays import examples_of
from khichdi.fit.backbones import ScratchBackbone
from khichdi.fit.classifier import fit_classifier
from khichdi.fit.data import TrainingData
from khichdi.neural.heads import Head, HeadSpec
from khichdi.neural.training.losses import TaskLosses
from khichdi.neural.training.sharing import MultiTask, squared_distance, trace_norm
from khichdi.settings import Loss, Settings
from khichdi.text.tokens import sentences_of


@pytest.fixture(scope="module")
def examples(comments):
    texts, moods, topics = zip(*comments, strict=True)
    return examples_of(texts, {"mood": moods, "topic": topics})


def objective_of(examples, **options):
    """And the texts as its networks read them."""
    settings = Settings(dim=32, **options)
    backbone = ScratchBackbone(settings, sentences_of(examples.texts))
    sequences = backbone.embedder.read(examples.texts)
    torch.manual_seed(0)
    return MultiTask(backbone.networks(examples.tasks, sequences), examples, settings, 0.01).eval(), sequences


def fit(examples, **options):
    return fit_classifier(
        TrainingData(examples, examples), Settings(backbone="compact", dim=32, device="cpu", **options)
    )


@given(st.integers(2, 4), st.sampled_from([1e-4, 1.0]), st.integers(0, 99))
def test_the_trace_norm_and_its_gradient_equal_an_svds_even_for_close_weights(tasks, apart, seed):
    torch.manual_seed(seed)
    weights = (torch.randn(5, 7) + apart * torch.randn(tasks, 5, 7)).requires_grad_()
    ours, exact = trace_norm(list(weights)), torch.linalg.svdvals(weights.double().flatten(1)).sum()
    assert_close(ours.double(), exact, rtol=1e-5, atol=0)
    assert_close(*(torch.autograd.grad(each, weights)[0] for each in (ours, exact)), atol=2e-3, rtol=0)


def test_the_squared_distance_covers_every_pair():
    assert squared_distance(list(torch.tensor([[0.0, 0], [3, 4], [0, 1]]))) == 25 + 1 + 18


@pytest.mark.parametrize("sharing", ["soft", "soft-trace"])
def test_the_penalty_reaches_the_gradient_of_encoder_and_embedder_and_no_heads(examples, sharing):
    objective, sequences = objective_of(examples, sharing=sharing)
    one, other = objective.networks
    with torch.no_grad():
        # Both move, as the trace norm has no slope at a bias of zeros.
        for weight in [*one.parameters(), *other.parameters()]:
            weight += 0.1 * torch.randn_like(weight)
    objective.loss(sequences[:4], np.full((4, 2), -100)).backward()
    assert all(weight.grad.to_dense().any() for weight in [*one.encoder.parameters(), one.embedder.weight])
    assert one.embedder.weight.grad.is_sparse
    assert not one.head[0].output.weight.grad.any()


def test_the_penalty_pulls_the_networks_together(examples):
    def distance(sharing):
        (networks,) = fit(examples, sharing=sharing, epochs=5, penalty=0.1).model.ensemble.scorers[-1].groups
        return sum(map(squared_distance, zip(*(each.encoder.parameters() for each in networks), strict=True)))

    assert max(distance("soft"), distance("soft-trace")) < distance("single") / 4


@pytest.mark.parametrize("loss", get_args(Loss))
@pytest.mark.parametrize("weights", [None, "uncertainty"])
def test_a_task_with_no_labels_in_the_batch_adds_no_loss_and_no_gradient(examples, loss, weights):
    objective, sequences = objective_of(examples, sharing="single", loss=loss, task_weights=weights)
    assert objective.loss(sequences[:2], np.full((2, 2), -100)) == 0
    objective.loss(sequences[:2], np.array([[0, -100], [1, -100]])).backward()
    assert objective.networks[0].head[0].output.weight.grad.any()
    assert not any(weight.grad.to_dense().any() for weight in objective.networks[1].parameters())
    assert weights is None or objective.losses._uncertainty.grad[1] == 0


def test_fixed_task_weights_and_the_papers_class_weights():
    examples = examples_of(list("abcd"), {"one": [0, 0, 0, 1], "two": [0, 1, 2, 2]})
    outputs = [(Head(HeadSpec("ab"), 1), torch.ones(4, 1)), (Head(HeadSpec("abc"), 1), torch.zeros(4, 3))]
    losses = TaskLosses(Settings(loss="weighted-ce", task_weights={"two": 3, "one": 2}), examples, 0.01)
    first = (3 * 0.25 * np.log1p(np.e) + 0.75 * np.log1p(1 / np.e)) / (3 * 0.25 + 0.75)
    assert losses(outputs, torch.from_numpy(examples.targets)).item() == pytest.approx(2 * first + 3 * np.log(3))


def test_a_task_of_noise_learns_a_lower_weight(examples):
    noise = np.random.default_rng(0).integers(6, size=len(examples.texts))
    history = fit(
        examples_of(examples.texts, {"mood": examples.targets[:, 0], "noise": noise}), task_weights="uncertainty"
    ).history
    assert history[-1]["noise weight"] < 0.8 < history[-1]["mood weight"]
