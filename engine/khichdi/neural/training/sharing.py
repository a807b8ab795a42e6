"""Networks that serve several tasks together, and the penalties that pull their weights toward each other."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import combinations

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import helmert
from torch import Tensor, nn

from khichdi.data.examples import Examples
from khichdi.neural.network import Network
from khichdi.neural.packed import Encoded, PackedBatch, sent_to
from khichdi.neural.training.losses import TaskLosses
from khichdi.neural.training.parallel import in_shares
from khichdi.runtime.devices import mixed_precision
from khichdi.settings import Settings

_LEAST_BFLOAT16_DIM = 256  # below it, converting costs more than the products save
_LEAST_EIGENVALUE = 1e-12  # the networks start equal, where a root has no gradient


def squared_distance(weights: Sequence[Tensor]) -> Tensor:
    """The squared Frobenius distance, summed over all pairs."""
    pairs = combinations(weights, 2)
    return torch.stack([nn.functional.mse_loss(one, other, reduction="sum") for one, other in pairs]).sum()


def trace_norm(weights: Sequence[Tensor]) -> Tensor:
    """The sum of the singular values of the matrix that has each task's weights as a row.

    They come from the small Gram matrix. The rows are nearly equal, so float32 would lose all but the largest,
    were they not first turned into their mean and differences, which changes no singular value.
    """
    rows = torch.stack([weight.flatten() for weight in weights])
    turned = sent_to(rows.device, helmert(len(rows), full=True)).to(rows.dtype) @ rows
    eigenvalues = torch.linalg.eigvalsh((turned @ turned.T).double())
    return eigenvalues.clamp(min=_LEAST_EIGENVALUE).sqrt().sum().to(rows.dtype)


_PENALTIES: dict[str, Callable[[Sequence[Tensor]], Tensor]] = {"soft": squared_distance, "soft-trace": trace_norm}


class MultiTask(nn.Module):
    """One network with a head for each task, or a network for each task, under one loss."""

    def __init__(self, networks: Sequence[Network], examples: Examples, settings: Settings, rate: float) -> None:
        """`rate` is the one that the optimiser will use."""
        super().__init__()
        self.networks = list(networks)
        self.losses = TaskLosses(settings, examples, rate)
        self.parts = nn.ModuleList(networks)
        self._heads = [head for network in networks for head in network.heads]
        self._penalty = _PENALTIES.get(settings.sharing) if len(networks) > 1 else None
        self._strength = settings.penalty
        self._is_mixed = settings.precision == "auto" and networks[0].encoder.spec.dim >= _LEAST_BFLOAT16_DIM

    def loss(self, sequences: Sequence[Encoded], targets: NDArray[np.int64], weights: NDArray | None = None) -> Tensor:
        """targets: (sequences, tasks). weights: (sequences,)."""
        first = self.networks[0]
        logits = in_shares(self._logits, sequences, tokens=lambda sequence: len(sequence.bag_sizes))
        outputs = list(zip(self._heads, logits.split([head.width for head in self._heads], dim=1), strict=True))
        row_weights = None if weights is None else sent_to(first.device, weights)
        loss = self.losses(outputs, sent_to(first.device, targets), row_weights)
        if self._penalty:
            batch = first.pack(sequences)
            matching = zip(*(_tied_weights(network, batch) for network in self.networks), strict=True)
            loss = loss + self._strength * torch.stack(list(map(self._penalty, matching))).sum()
        return loss

    def _logits(self, sequences: Sequence[Encoded]) -> Tensor:
        """(sequences, logits of all tasks)"""
        first = self.networks[0]
        batch = first.pack(sequences)
        with mixed_precision(first.device.type) if self._is_mixed else nullcontext():
            return torch.cat([network(batch) for network in self.networks], dim=1).float()


def _tied_weights(network: Network, batch: PackedBatch) -> list[Tensor]:
    """All but the heads'. Of a table, only the batch's rows, so that its gradient stays sparse."""
    return [*network.embedder.weights_for(batch), *network.encoder.parameters()]
