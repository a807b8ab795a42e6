"""Training on several workers, with the weights of one.

Every worker draws the same batch and computes the logits of its share. The logits are few, so all exchange them
and take the loss of the whole batch. Means over labelled rows, class weights and penalties then need no special case.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed, nn

from khichdi.errors import InputError
from khichdi.neural.packed import sent_to
from khichdi.runtime.workers import place

Item = TypeVar("Item")
BatchLoss = Callable[[NDArray[np.int64]], Tensor]


def in_shares(
    logits_of: Callable[[Sequence[Item]], Tensor],
    items: Sequence[Item],
    *,
    tokens: Callable[[Item], int],
    rows: Callable[[Item], int] = lambda item: 1,
) -> Tensor:
    """`logits_of(items)`, (rows of all items, logits), of which this worker computes a share."""
    rank, workers = place()
    if workers == 1:
        return logits_of(items)
    is_local = deal(list(map(tokens, items)), workers) == rank
    counts = list(map(rows, items))
    local_rows = np.flatnonzero(is_local.repeat(counts))
    local_items = [items[at] for at in np.flatnonzero(is_local).tolist()]
    # A worker with no share still runs one item, as the others wait for its gradients.
    local_logits = logits_of(local_items or items[:1])[: len(local_rows)]
    places = sent_to(local_logits.device, local_rows)
    whole = local_logits.new_zeros(sum(counts), local_logits.shape[1]).index_copy(0, places, local_logits.detach())
    distributed.all_reduce(whole)
    # This adds zero. The workers' gradients are averaged, and only one has any from these rows.
    return whole.index_add(0, places, (local_logits - local_logits.detach()) * workers)


def deal(sizes: Sequence[int], workers: int) -> NDArray[np.int64]:
    """Each item's worker: the largest item first, to whoever has least so far."""
    owners = np.zeros(len(sizes), np.int64)
    loads = np.zeros(workers, np.int64)
    for item in np.argsort(sizes, kind="stable")[::-1]:
        owners[item] = loads.argmin()
        loads[owners[item]] += sizes[item] + 1
    return owners


class Gradients:
    """Fills a model's gradients for a batch, the same on every worker."""

    def __init__(self, model: nn.Module, batch_loss: BatchLoss, seed: int) -> None:
        """The workers take the leader's weights: word vectors from several threads differ from run to run."""
        self._batch_loss = batch_loss
        self._seed = seed
        self._tables: list[Tensor] = []
        if place().workers == 1:
            return
        for weight in model.parameters():
            distributed.broadcast(weight.detach(), 0)
        sparse = {id(part.weight) for part in model.modules() if getattr(part, "sparse", False)}
        learning = [weight for weight in model.parameters() if weight.requires_grad]
        self._tables = [weight for weight in learning if id(weight) in sparse]
        dense = [weight for weight in learning if id(weight) not in sparse]
        if dense:
            self._batch_loss = nn.parallel.DistributedDataParallel(_Dense(dense, batch_loss), init_sync=False)

    def __call__(self, batch: NDArray[np.int64], step: int) -> Tensor:
        """Gives the loss."""
        rank, workers = place()
        if workers > 1:  # each has its own dropout, and a resumed run needs only the step to repeat it
            torch.manual_seed(int(np.random.default_rng([self._seed, step, rank]).integers(2**63)))
        loss = self._batch_loss(batch)
        loss.backward()
        for table in self._tables:
            table.grad = _mean_of_rows(table.grad)
        return loss.detach()


def check_same_step(step: int) -> None:
    if place().workers > 1 and len(torch.cat(_from_all(torch.tensor([step]))).unique()) > 1:
        raise InputError("only some workers find the checkpoint: give --out a folder that all machines share")


class _Dense(nn.Module):
    """What DistributedDataParallel sees. It would send a table whole, of which a batch uses a few rows."""

    def __init__(self, weights: Sequence[Tensor], batch_loss: BatchLoss) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)
        self._batch_loss = batch_loss

    def forward(self, batch: NDArray[np.int64]) -> Tensor:
        # Every weight must get a gradient, even one that this worker's share never reaches.
        return self._batch_loss(batch) + _Zero.apply(*self.weights)


class _Zero(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *weights: Tensor) -> Tensor:
        ctx.count = len(weights)
        return weights[0].new_zeros(())

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, ...]:
        return (None,) * ctx.count


def _mean_of_rows(gradient: Tensor | None) -> Tensor:
    """Of the workers' sparse gradients."""
    assert gradient is not None
    gradient = gradient.coalesce()
    rows = gradient.indices()[0]
    values = gradient.values() / place().workers
    counts = torch.cat(_from_all(rows.new_tensor([len(rows)]))).tolist()

    def joined(local: Tensor) -> Tensor:
        padded = torch.cat([local, local.new_zeros(max(counts) - len(local), *local.shape[1:])])
        return torch.cat([part[:count] for part, count in zip(_from_all(padded), counts, strict=True)])

    return torch.sparse_coo_tensor(joined(rows)[None], joined(values), gradient.shape, check_invariants=False)


def _from_all(local: Tensor) -> list[Tensor]:
    parts = [torch.empty_like(local) for _ in range(place().workers)]
    distributed.all_gather(parts, local)
    return parts
