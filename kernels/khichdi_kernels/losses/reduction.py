"""How the rows' losses become one number."""

from typing import Literal

from torch import Tensor

Reduction = Literal["mean", "sum", "none"]
# A mean divides by at least this, so that a batch with no targets has loss zero, not NaN.
LEAST_WEIGHT = 1e-20
# The focal loss divides by 1 - p, which float32 cannot tell from zero below this.
LEAST_MISS = 1e-7


def total_weight(weights: Tensor) -> Tensor:
    return weights.sum().clamp(min=LEAST_WEIGHT)
