import pytest
import torch
from torch import nn

from khichdi import InputError
from khichdi.neural.training.loop import Plan, seeded, train
from khichdi.runtime.devices import choose_device

PLAN = Plan(epochs=3, batch_size=4, rate=0.1, embedding_rate=0.1)


def fit(seed, scale=1.0):
    with seeded(0):
        model = nn.Sequential(nn.Dropout(0.2), nn.Linear(10, 1))
    seen = []

    def batch_loss(rows):
        seen.extend(rows.tolist())
        return scale * (model(torch.eye(10)[rows]) - 1).square().mean()

    return train(model, batch_loss, rows=10, plan=PLAN, seed=seed, score=lambda: {"seen": len(seen)}), seen


def test_each_epoch_sees_every_row_once_and_is_scored():
    history, seen = fit(0)
    assert all(sorted(seen[start : start + 10]) == list(range(10)) for start in (0, 10, 20))
    assert seen[:10] != seen[10:20]
    assert [epoch["seen"] for epoch in history] == [10, 20, 30]
    assert history[-1]["loss"] < history[0]["loss"]


def test_a_seed_repeats_its_run_and_spares_the_callers_generator():
    state = torch.get_rng_state()
    assert fit(1) == fit(1) != fit(2)
    assert torch.equal(state, torch.get_rng_state())


def test_divergence_is_reported():
    with pytest.raises(InputError, match="diverged"):
        fit(0, scale=float("inf"))


def test_a_missing_gpu_is_named(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert choose_device("auto") == "cpu"
    with pytest.raises(InputError, match="--device cpu"):
        choose_device("cuda")
