"""AdamW for a network whose largest weight is a table of which a batch uses a few rows."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from khichdi_kernels.lazy_adam import lazy_adam_step

EPSILON = 1e-8


class Optimiser:
    """Lazy Adam at `embedding_rate` for the weights whose gradient is sparse, and AdamW for all else.

    Frozen weights are in neither, so not even weight decay moves them.
    """

    def __init__(
        self,
        model: nn.Module,
        *,
        rate: float,
        embedding_rate: float,
        weight_decay: float,
        embedding_epsilon: float = EPSILON,
    ) -> None:
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        if not self.weights:
            raise ValueError("every part is frozen, so there is nothing to train")
        self.steps = 0
        self._rate, self._embedding_rate, self._epsilon = rate, embedding_rate, embedding_epsilon
        self._moments: dict[int, Tensor] = {}
        self._adamw = torch.optim.AdamW(self.weights, weight_decay=weight_decay, fused=True)

    def step(self, rate_share: float) -> None:
        """Apply the gradients at this share of the full rates, and clear them."""
        self.steps += 1
        for at, table in enumerate(self.weights):
            if table.grad is not None and table.grad.is_sparse:
                if at not in self._moments:
                    self._moments[at] = table.new_zeros(len(table), 2, table.shape[1])
                rate = self._embedding_rate * rate_share
                lazy_adam_step(table, table.grad, self._moments[at], step=self.steps, rate=rate, epsilon=self._epsilon)
                table.grad = None
        self._adamw.param_groups[0]["lr"] = self._rate * rate_share
        self._adamw.step()
        self._adamw.zero_grad()

    def state(self) -> dict[str, Tensor]:
        """The moments, each named by its weight's place and its kind."""
        dense = self._adamw.state_dict()["state"]
        lazy = {f"{at}/lazy": moments for at, moments in self._moments.items()}
        return lazy | {f"{at}/{kind}": tensor for at in dense for kind, tensor in dense[at].items()}

    def restore(self, state: dict[str, Tensor], steps: int) -> None:
        self.steps = steps
        dense: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for name, tensor in state.items():
            at, kind = name.split("/")
            if kind == "lazy":
                self._moments[int(at)] = tensor.to(self.weights[int(at)].device, copy=True)
            else:
                dense[int(at)][kind] = tensor.clone()
        self._adamw.load_state_dict(self._adamw.state_dict() | {"state": dense})
