"""Weights as bytes, for an encoder that never learns: a quarter of the memory, and twice the speed on x86.

Every scale belongs to one row, so a text's result never depends on its neighbours in a batch.
"""

import platform
from functools import cached_property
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
    def __init__(self, linear: nn.Linear) -> None:
        """One on the meta device gives only its shape."""
        super().__init__()
        floats, bias = linear.weight.detach(), linear.bias.detach()
        weight, scales = (floats, bias) if floats.is_meta else quantise(floats, LARGEST_WEIGHT)
        self.weight = nn.Buffer(weight)  # (outputs, inputs)
        self.scales = nn.Buffer(scales)  # (outputs,)
        self.bias = nn.Buffer(bias)

    def __getstate__(self) -> dict[str, Any]:
        """Packed weights cannot be copied."""
        return {name: value for name, value in super().__getstate__().items() if name != "_packed"}

    def forward(self, states: Tensor) -> Tensor:
        """(tokens, inputs) to (tokens, outputs)"""
        lowest = states.amin(1, keepdim=True)
        step = (states.amax(1, keepdim=True) - lowest).clamp(min=1e-12) / _LARGEST_INPUT
        levels = (states - lowest).div_(step).round_().to(torch.uint8)
        return self._product(levels).mul_(step).add_(lowest * self._row_sums).add_(self.bias)

    def _product(self, levels: Tensor) -> Tensor:
        if not HAS_BYTE_PRODUCTS:
            return (levels.float() @ self.weight.float().T).mul_(self.scales)
        zero_points = torch.zeros(len(self.scales), dtype=torch.int64)
        return torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, self.scales, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )

    @cached_property
    def _packed(self) -> Any:
        return torch.ops.onednn.qlinear_prepack(self.weight, None)

    @cached_property
    def _row_sums(self) -> Tensor:
        return self.weight.sum(1, dtype=torch.int32) * self.scales


def quantise_linear_layers(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear):
            network.set_submodule(name, QuantisedLinear(module))
