"""Lazy Adam in plain PyTorch."""

from torch import Tensor


def step(
    table: Tensor, gradient: Tensor, moments: Tensor, betas: tuple[float, float], rate: float, epsilon: float
) -> None:
    gradient = gradient.coalesce()
    rows, values = gradient.indices()[0], gradient.values()
    moments[rows, 0] = mean = moments[rows, 0].lerp(values, 1 - betas[0])
    moments[rows, 1] = square = moments[rows, 1].lerp(values**2, 1 - betas[1])
    table[rows] -= rate * mean / (square.sqrt() + epsilon)
