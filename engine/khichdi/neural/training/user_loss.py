"""A loss that a user wrote: a function of logits, (rows, classes), and targets, (rows,)."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from khichdi.data.tasks import NO_LABEL
from khichdi.errors import InputError
from khichdi.settings import LossFunction, function_name

_PROBE_ROWS = 16
_PROBE_SPREAD = 3.0


class UserLoss(nn.Module):
    """The function sees only rows that have a label. It gives a loss for each row, or their mean."""

    def __init__(self, function: LossFunction) -> None:
        super().__init__()
        # A module goes to the device and may learn, so each network gets a copy.
        self.function = deepcopy(function) if isinstance(function, nn.Module) else function

    def forward(self, logits: Tensor, targets: Tensor, row_weights: Tensor | None = None) -> Tensor:
        """The mean over the rows that have a label."""
        has_label = targets != NO_LABEL
        logits = logits[has_label]
        targets = targets[has_label]
        if not len(targets):
            return logits.sum()  # zero, with a gradient
        losses = self._losses(logits, targets)
        if row_weights is None:
            return losses.mean()
        if losses.numel() < len(targets):  # a mean cannot be weighted, so each row is a batch of its own
            losses = torch.cat(list(map(self._losses, logits.split(1), targets.split(1))))
        return (losses * row_weights[has_label]).mean()

    def probe(self, classes: int, device: str) -> float:
        """Its value on noise. Unlike its name, that changes with its code and its constants."""
        logits = (_PROBE_SPREAD * torch.randn(_PROBE_ROWS, classes)).to(device).requires_grad_()
        targets = torch.arange(_PROBE_ROWS, device=device) % classes
        return self.to(device)(logits, targets).item()

    def _losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        """(rows,) or (1,)"""
        losses = self.function(logits, targets)
        name = function_name(self.function)
        if not isinstance(losses, Tensor) or losses.shape not in [(), targets.shape]:
            found = f"the shape {tuple(losses.shape)}" if isinstance(losses, Tensor) else f"a {type(losses).__name__}"
            raise InputError(f"the loss {name} must give a tensor of one number, or of one for each row, not {found}")
        if logits.requires_grad and not losses.requires_grad:
            raise InputError(f"the loss {name} has no gradient: compute it from the logits, with torch's operations")
        return losses.reshape(-1)
