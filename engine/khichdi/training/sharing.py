"""Networks that serve several tasks together, and the penalties that pull their weights toward each other."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import helmert
from torch import Tensor, nn

from khichdi.models.heads import TaskHeads
from khichdi.models.network import Network
from khichdi.models.packed import Encoded, PackedBatch
from khichdi.training.devices import has_bfloat16
from khichdi.training.losses import TaskLosses
from khichdi.training.method import Method

_LEAST_HALVED_DIM = 256  # below it, converting costs more than the products save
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
    turned = rows.new_tensor(helmert(len(rows), full=True)) @ rows
    eigenvalues = torch.linalg.eigvalsh((turned @ turned.T).double())
    return eigenvalues.clamp(min=_LEAST_EIGENVALUE).sqrt().sum().to(rows.dtype)


_PENALTIES: dict[str, Callable[[Sequence[Tensor]], Tensor]] = {"soft": squared_distance, "soft-trace": trace_norm}


class Team(nn.Module):
    """One network with a head for each task, or a network for each task, under one loss."""

    def __init__(self, networks: Sequence[Network[TaskHeads]], losses: TaskLosses, method: Method) -> None:
        super().__init__()
        self.networks, self.losses = list(networks), losses
        self.parts = nn.ModuleList(networks)
        self._penalty = _PENALTIES.get(method.sharing) if len(networks) > 1 else None
        self._strength = method.penalty
        self._may_halve = method.precision == "auto" and networks[0].encoder.spec.dim >= _LEAST_HALVED_DIM

    def loss(self, sequences: Sequence[Encoded], targets: NDArray[np.int64]) -> Tensor:
        """targets: (sequences, tasks)"""
        first = self.networks[0]
        batch = first.pack(sequences)
        outputs = [output for network in self.networks for output in network.head.split(self._logits(network, batch))]
        loss = self.losses(outputs, torch.from_numpy(targets).to(first.device))
        if self._penalty:
            matching = zip(*(_tied_weights(network, batch) for network in self.networks), strict=True)
            loss = loss + self._strength * torch.stack(list(map(self._penalty, matching))).sum()
        return loss

    def _logits(self, network: Network[TaskHeads], batch: PackedBatch) -> Tensor:
        device = network.device.type
        if not (self._may_halve and has_bfloat16(device)):
            return network(batch)
        with torch.autocast(device, torch.bfloat16):
            return network(batch).float()


def _tied_weights(network: Network[TaskHeads], batch: PackedBatch) -> list[Tensor]:
    """All but the heads'. Of a table, only the batch's rows, so that its gradient stays sparse."""
    return [*network.embedder.weights_for(batch), *network.encoder.parameters()]
