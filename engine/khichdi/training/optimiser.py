"""AdamW for a network whose largest weight is a table of which a batch uses a few rows."""

import torch
from torch import nn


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
        self._optimisers: list[torch.optim.Optimizer] = []
        if tables:
            self._optimisers.append(torch.optim.SparseAdam(tables, embedding_rate))
        if dense:
            self._optimisers.append(torch.optim.AdamW(dense, rate, weight_decay=weight_decay, fused=True))

    def step(self, rate_share: float) -> None:
        """Apply the gradients at this share of the full rates, and clear them."""
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * rate_share
            optimiser.step()
            optimiser.zero_grad()
