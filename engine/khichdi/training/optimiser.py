"""AdamW for a network whose largest weight is a table of which a batch uses a few rows."""

import torch
from torch import nn

from khichdi_kernels.lazy_adam import lazy_adam_step

_EPSILON = 1e-8


class Optimiser:
    """Lazy Adam for the part named `embedder`, whose gradient is sparse, and AdamW for all else.

    Frozen weights are in neither, so not even weight decay moves them.
    """

    def __init__(self, model: nn.Module, *, rate: float, embedding_rate: float, weight_decay: float) -> None:
        learning = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        if not learning:
            raise ValueError("every part is frozen, so there is nothing to train")
        tables = [weight for name, weight in learning.items() if name.startswith("embedder.")]
        dense = [weight for name, weight in learning.items() if not name.startswith("embedder.")]
        self._model = model
        self._rate, self._embedding_rate = rate, embedding_rate
        self._moments = {table: table.new_zeros(len(table), 2, table.shape[1]) for table in tables}
        self._adamw = torch.optim.AdamW([{"params": dense}], weight_decay=weight_decay, fused=True)
        self._steps = 0

    def step(self, rate_share: float) -> None:
        """Apply the gradients at this share of the full rates, and clear them."""
        self._steps += 1
        self._adamw.param_groups[0]["lr"] = self._rate * rate_share
        self._adamw.step()
        for table, moments in self._moments.items():
            if table.grad is not None:
                rate = self._embedding_rate * rate_share
                lazy_adam_step(table, table.grad, moments, step=self._steps, rate=rate, epsilon=_EPSILON)
        self._model.zero_grad()
