import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from khichdi import Classifier, InputError
from khichdi.neural.training.checkpoints import Checkpoints
from khichdi.neural.training.loop import Plan, train
from khichdi.neural.training.sharing import MultiTask
from khichdi.storage.folder import write_folder
from tests.limits import files_of_at_most


class Killed(BaseException):
    pass


def kill():
    raise Killed


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.fixture(autouse=True)
def ctrl_c_as_on_a_terminal():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def fit_tiny(folder, stop_at=None, rate=0.1):
    """Gives the weights, the history, and the steps that this call took."""
    model, steps = nn.Sequential(nn.Embedding(10, 2, sparse=True), nn.Dropout(0.3), nn.Linear(2, 1)), []
    for weight in model.parameters():
        nn.init.constant_(weight, 0.5)

    def batch_loss(rows):
        steps.append(rows)
        if len(steps) == stop_at:
            ctrl_c()
        return (model(torch.from_numpy(rows))[:, 0] - torch.from_numpy(rows)).square().mean()

    plan = Plan(epochs=3, batch_size=4, rate=rate, embedding_rate=rate)
    history = train(
        model,
        batch_loss,
        rows=10,
        plan=plan,
        seed=0,
        checkpoints=folder and Checkpoints(folder, "tiny", {"rate": rate}),
    )
    return [weight.tolist() for weight in model.parameters()], history, len(steps)


@pytest.mark.parametrize("step", [1, 3, 4, 9])
def test_ctrl_c_at_any_step_loses_nothing(tmp_path, step):
    with pytest.raises(KeyboardInterrupt):
        fit_tiny(tmp_path, stop_at=step)
    assert fit_tiny(tmp_path) == (*fit_tiny(None)[:2], 9 - step)


def test_another_run_neither_reads_nor_overwrites_a_checkpoint_and_says_why(tmp_path, capsys):
    with pytest.raises(KeyboardInterrupt):
        fit_tiny(tmp_path, stop_at=4)
    assert fit_tiny(tmp_path, rate=0.2)[2] == 9
    assert "rate was 0.1 and is now 0.2" in capsys.readouterr().err
    assert fit_tiny(tmp_path)[2] == 5


def test_a_stored_checkpoint_resumes(fixtures, tmp_path):
    _, history, steps = fit_tiny(shutil.copytree(fixtures / "checkpoint-v1", tmp_path / "run"))
    assert steps == 5
    assert history[-1]["loss"] < history[0]["loss"]


def test_a_checkpoint_that_finds_no_room_is_named(tmp_path):
    with files_of_at_most(100), pytest.raises(OSError, match=r"File too large: .*/checkpoint-\w+.safetensors'"):
        fit_tiny(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_run_survives_the_saves_of_others_to_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("khichdi.neural.training.checkpoints.SECONDS_BETWEEN_SAVES", 0)
    with ThreadPoolExecutor(1) as pool:
        runs = pool.submit(lambda: [fit_tiny(tmp_path)[:2] for _ in range(3)])
        while not runs.done():
            write_folder(tmp_path, {}, {})
    assert runs.result() == [fit_tiny(None)[:2]] * 3


def test_a_damaged_checkpoint_is_named(tmp_path):
    fit_tiny(tmp_path)
    next(tmp_path.iterdir()).write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged: delete it"):
        fit_tiny(tmp_path)


@pytest.mark.filterwarnings("ignore:.*one class only")
@pytest.mark.parametrize(("family", "stop", "stopped"), [(None, ctrl_c, KeyboardInterrupt), ("bert", kill, Killed)])
def test_a_resumed_classifier_equals_an_unbroken_one(
    comments, tiny_checkpoint, tmp_path, monkeypatch, family, stop, stopped
):
    texts, moods, topics = zip(*comments, strict=True)
    backbone = family and tiny_checkpoint(family)
    model = Classifier(backbone=backbone, sharing="soft", task_weights="uncertainty", epochs=2, rate=2e-3, device="cpu")
    loss, steps = MultiTask.loss, []

    def counted(*arguments):
        steps.append(1)
        if len(steps) == stop_at:
            stop()
        return loss(*arguments)

    def probabilities(checkpoints):
        steps.clear()
        return model.fit(texts, {"mood": moods, "topic": topics}, checkpoints=checkpoints).predict_proba(texts)["topic"]

    monkeypatch.setattr(MultiTask, "loss", counted)
    stop_at = None
    unbroken, all_steps = probabilities(None), len(steps)
    stop_at = all_steps * 3 // 4
    with monkeypatch.context() as patch:
        patch.setattr("khichdi.neural.training.checkpoints.SECONDS_BETWEEN_SAVES", 0 if stop is kill else 1000)
        with pytest.raises(stopped):
            probabilities(tmp_path)
    assert np.array_equal(probabilities(tmp_path), unbroken)
    assert len(steps) <= all_steps - stop_at + 1
