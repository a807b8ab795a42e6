"""AdamW for a network whose largest weight is a table of which a batch uses a few rows."""

from collections import defaultdict

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from khichdi_kernels.lazy_adam import BETAS, lazy_adam_step

EPSILON = 1e-8


class Optimiser:
    """Lazy Adam at `embedding_rate` for the weights whose gradient is sparse, and AdamW for all else.

    Frozen weights are in neither, so not even weight decay moves them.
    """

    def __init__(
        self, model: nn.Module, rate: float, embedding_rate: float, weight_decay: float, lazy_epsilon: float = EPSILON
    ) -> None:
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        if not self.weights:
            raise ValueError("every part is frozen, so there is nothing to train")
        self.steps = 0
        self._rate = rate
        self._embedding_rate = embedding_rate
        self._epsilon = lazy_epsilon
        self._weight_decay = weight_decay
        self._state: dict[int, dict[str, Tensor]] = defaultdict(dict)  # by the weight's place, then by kind

    @torch.no_grad()
    def step(self, rate_share: float) -> None:
        """Apply the gradients at this share of the full rates, and clear them."""
        self.steps += 1
        dense = []
        for at, weight in enumerate(self.weights):
            gradient = weight.grad
            weight.grad = None
            if gradient is None:
                continue
            state = self._state[at]
            if not state:
                state.update(_new_state(weight, is_lazy=gradient.is_sparse))
            if gradient.is_sparse:
                rate = self._embedding_rate * rate_share
                lazy_adam_step(weight, gradient, state["lazy"], step=self.steps, rate=rate, epsilon=self._epsilon)
            else:
                dense.append((weight, gradient, state["exp_avg"], state["exp_avg_sq"], state["step"]))
        if dense:
            weights, gradients, means, squares, steps = map(list, zip(*dense, strict=True))
            # As a class, torch's AdamW takes seconds to import its compiler, and a twentieth of a compact step.
            adamw(
                weights, gradients, means, squares, [], steps, fused=True, amsgrad=False, maximize=False, eps=EPSILON,
                beta1=BETAS[0], beta2=BETAS[1], lr=self._rate * rate_share, weight_decay=self._weight_decay,
            )  # fmt: skip

    def state(self) -> dict[str, Tensor]:
        """The moments, each named by its weight's place and its kind."""
        return {f"{at}/{kind}": tensor for at, state in self._state.items() for kind, tensor in state.items()}

    def restore(self, state: dict[str, Tensor], steps: int) -> None:
        self.steps = steps
        for name, tensor in state.items():
            at, kind = name.split("/")
            self._state[int(at)][kind] = tensor.to(self.weights[int(at)].device, copy=True)


def _new_state(weight: Tensor, *, is_lazy: bool) -> dict[str, Tensor]:
    if is_lazy:
        return {"lazy": weight.new_zeros(len(weight), 2, weight.shape[1])}
    step = weight.new_zeros((), dtype=torch.float32)
    return {"exp_avg": torch.zeros_like(weight), "exp_avg_sq": torch.zeros_like(weight), "step": step}
