"""Heads turn a sequence's token vectors into one task's logits, and know that task's loss."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, Literal, NamedTuple, cast

import torch
from torch import Tensor, nn

from khichdi.neural.packed import PackedBatch
from khichdi_kernels import binary_cross_entropy, cross_entropy
from khichdi_kernels.max_pool import max_pool

Pooling = Literal["mean", "max", "none"]
_HIDDEN_DROPOUT = 0.4


def pool(states: Tensor, batch: PackedBatch, pooling: Pooling) -> Tensor:
    """(tokens, dim) to (sequences, dim). An empty sequence gives zeros."""
    if pooling == "none":
        return states
    if pooling == "max":
        return max_pool(states, batch.offsets)
    tokens = torch.arange(len(states), device=states.device)
    return nn.functional.embedding_bag(tokens, states, batch.offsets, mode=pooling, include_last_offset=True)


class HeadSpec(NamedTuple):
    labels: Sequence[Any]
    pooling: Pooling = "mean"
    hidden: int = 0  # the width of a layer between the pooled vector and the output


class Head(nn.Module):
    """Two labels share one logit, that of the second."""

    def __init__(self, spec: HeadSpec, dim: int) -> None:
        super().__init__()
        self.spec = spec
        self.is_binary = len(spec.labels) == 2
        layers = [nn.Linear(dim, spec.hidden), nn.ReLU(), nn.Dropout(_HIDDEN_DROPOUT)] if spec.hidden else []
        self.hidden = nn.Sequential(*layers)
        self.width = 1 if self.is_binary else len(spec.labels)
        self.output = nn.Linear(spec.hidden or dim, self.width)

    def forward(self, pooled: Tensor) -> Tensor:
        """(sequences, logits)"""
        return self.output(self.hidden(pooled))

    def loss(self, logits: Tensor, targets: Tensor, reduction: Literal["mean", "none"] = "mean") -> Tensor:
        """targets: (sequences,), label numbers or IGNORED. The mean is over the rows that have a label."""
        if self.is_binary:
            return binary_cross_entropy(logits[:, 0], targets, reduction=reduction)
        return cross_entropy(logits, targets, reduction=reduction)

    def scores(self, logits: Tensor) -> Tensor:
        """(sequences, labels): log-probabilities, shifted so that each row sums to zero."""
        if self.is_binary:
            return torch.cat([-logits, logits], dim=1) / 2
        return logits - logits.mean(1, keepdim=True)


class TaskHeads(nn.ModuleList):
    """A head for each task on one encoder. Their logits stand side by side."""

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        pooled = cache(partial(pool, states, batch))
        return torch.cat([head(pooled(head.spec.pooling)) for head in self.as_list()], dim=1)

    def scores(self, logits: Tensor) -> Tensor:
        """(sequences, labels of all tasks)"""
        return torch.cat([head.scores(head_logits) for head, head_logits in self.split(logits)], dim=1)

    def split(self, logits: Tensor) -> Iterator[tuple[Head, Tensor]]:
        """Each head, with its own logits."""
        heads = self.as_list()
        return zip(heads, logits.split([head.width for head in heads], dim=1), strict=True)

    def as_list(self) -> list[Head]:
        return cast(list[Head], list(self))
