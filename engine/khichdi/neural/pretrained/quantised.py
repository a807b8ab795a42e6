"""Weights as bytes, for an encoder that never learns: a quarter of the memory, and twice the speed on x86.

Every scale belongs to one row, so a text's result never depends on its neighbours in a batch.
"""

import platform
from typing import Any

import torch
from torch import Tensor, nn

# Without VNNI, a processor adds two products in 16 bits. Inputs need all of their 8, so weights get 7.
LARGEST_WEIGHT, _LARGEST_INPUT = 63, 255
HAS_BYTE_PRODUCTS = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")


def quantise(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Bytes (rows, columns) of at most this size, and the scales (rows,) that restore them."""
    scales = rows.abs().amax(1).clamp(min=1e-12) / largest
    return (rows / scales[:, None]).round().to(torch.int8), scales


class QuantisedLinear(nn.Module):
    """Its weights, (outputs, inputs), are held only as the product wants them. So they are its extra state."""

    def __init__(self, linear: nn.Linear) -> None:
        """One on the meta device gives only the shape of a state to load."""
        super().__init__()
        self.bias = nn.Buffer(linear.bias.detach())
        self.scales: Tensor = nn.Buffer(self.bias)
        self.row_sums: Tensor = nn.Buffer(self.bias)
        if not linear.weight.is_meta:
            weight, self.scales = quantise(linear.weight.detach(), LARGEST_WEIGHT)
            self.row_sums = weight.sum(1, dtype=torch.int32) * self.scales
            self.set_extra_state(weight)

    def forward(self, states: Tensor) -> Tensor:
        """(tokens, inputs) to (tokens, outputs)"""
        lowest = states.amin(1, keepdim=True)
        step = (states.amax(1, keepdim=True) - lowest).clamp(min=1e-12) / _LARGEST_INPUT
        levels = (states - lowest).div_(step).round_().to(torch.uint8)
        return self._product(levels).mul_(step).add_(lowest * self.row_sums).add_(self.bias)

    def _product(self, levels: Tensor) -> Tensor:
        if not self._weight.is_mkldnn:
            return (levels.float() @ self._weight.float().T).mul_(self.scales)
        zero_points = torch.zeros(len(self.scales), dtype=torch.int64)
        return torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._weight, self.scales, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )

    def set_extra_state(self, weight: Tensor) -> None:
        self._weight = torch.ops.onednn.qlinear_prepack(weight, None) if HAS_BYTE_PRODUCTS else weight

    def get_extra_state(self) -> Tensor:
        return self._weight.to_dense().T if self._weight.is_mkldnn else self._weight

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_weight": self.get_extra_state().contiguous()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.set_extra_state(self._weight)


def quantise_linear_layers(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear):
            network.set_submodule(name, QuantisedLinear(module))
