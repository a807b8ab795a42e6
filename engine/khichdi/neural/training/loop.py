"""The one training loop. What is learned, and from what, is the caller's `batch_loss`."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass

import numpy as np
import torch
from torch import nn

from khichdi.errors import InputError
from khichdi.neural.training.checkpoints import Checkpoints, RunState, resuming
from khichdi.neural.training.optimiser import EPSILON, Optimiser
from khichdi.neural.training.parallel import BatchLoss, Gradients, check_same_step
from khichdi.runtime.console import note, progress

History = list[dict[str, float]]  # each epoch's loss and scores


@dataclass(frozen=True, kw_only=True)
class Plan:
    epochs: int
    batch_size: int
    rate: float
    embedding_rate: float
    weight_decay: float = 0.0
    warmup: float = 0.1  # the share of steps over which the rates rise; they then fall to zero
    embedding_epsilon: float = EPSILON  # a row whose gradient is under this moves by plain SGD


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch within the block, and give the caller's CPU generator back afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def train(
    model: nn.Module,
    batch_loss: BatchLoss,
    *,
    rows: int,
    plan: Plan,
    seed: int,
    score: Callable[[], Mapping[str, float]] = dict,
    title: str | None = None,
    checkpoints: Checkpoints | None = None,
) -> History:
    """Minimise `batch_loss(row numbers)` over shuffled batches. Returns each epoch's loss and `score()`.

    The scores are only recorded: they choose nothing. With a title, progress is shown.
    """
    if not rows:
        return []
    optimiser = Optimiser(
        model,
        rate=plan.rate,
        embedding_rate=plan.embedding_rate,
        weight_decay=plan.weight_decay,
        lazy_epsilon=plan.embedding_epsilon,
    )
    batches_per_epoch = math.ceil(rows / plan.batch_size)
    state = RunState(optimiser, steps=plan.epochs * batches_per_epoch)
    shares = rate_shares(state.steps, plan.warmup)
    gradients = Gradients(model, batch_loss, seed)
    with seeded(seed), resuming(checkpoints, state, astuple(plan), rows, seed) as after_step:
        check_same_step(optimiser.steps)
        for epoch in range(len(state.history) + 1, plan.epochs + 1):
            heading = f"{title} epoch {epoch}/{plan.epochs}"
            model.train()
            order = np.random.default_rng([seed, epoch]).permutation(rows)
            batches = np.array_split(order, batches_per_epoch)
            for batch in progress(batches[len(state.losses) :], heading, shown=title is not None):
                loss = gradients(batch, optimiser.steps)
                optimiser.step(shares[optimiser.steps])
                state.losses.append(loss)  # read once an epoch, so that a GPU never waits for the host
                after_step()
            model.eval()
            mean_loss = float(torch.stack(state.losses).mean())
            if not math.isfinite(mean_loss):
                raise InputError(f"training diverged in epoch {epoch}: lower the learning rate")
            scores = score()
            state.history.append({"loss": mean_loss, **scores})
            state.losses.clear()
            if title is not None and (scores or epoch == plan.epochs):
                note(f"{heading}: {_in_words(state.history[-1])}")
    return state.history


def rate_shares(steps: int, warmup: float) -> list[float]:
    """The share of the full rate at each step."""
    return np.interp((np.arange(steps) + 0.5) / steps, (0, warmup, 1), (0, 1, 0)).tolist()


def _in_words(scores: Mapping[str, float]) -> str:
    """A score's name may start with its task's, which says nothing where there is only one task."""
    tasks = [name.removesuffix("accuracy") for name in scores if name.endswith("accuracy")]
    prefix = tasks[0] if len(tasks) == 1 else ""
    return ", ".join(f"{name.removeprefix(prefix)} {value:.4f}" for name, value in scores.items())
