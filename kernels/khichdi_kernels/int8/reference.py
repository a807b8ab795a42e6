"""The linear layer on bytes, in plain PyTorch."""

import torch
from torch import Tensor, nn

from khichdi_kernels.int8.operands import HIGHEST_LEVEL, LEAST_RANGE, Activation, Norm, Weights


def linear(states: Tensor, weights: Weights, activation: Activation | None, norm: Norm | None) -> Tensor:
    """See `int8_linear`."""
    states = states * weights.input_gains
    lowest = states.amin(1, keepdim=True)
    step = (states.amax(1, keepdim=True) - lowest).clamp(min=LEAST_RANGE) / HIGHEST_LEVEL
    levels = ((states - lowest) / step).round().to(torch.uint8)
    sums = levels.float() @ weights.product.unpacked().float().T
    outputs = sums * weights.scales * step + lowest * weights.row_sums + weights.bias
    if activation == "relu":
        outputs = outputs.relu()
    elif activation:
        outputs = nn.functional.gelu(outputs, approximate="tanh" if activation == "gelu-tanh" else "none")
    if norm:
        return nn.functional.layer_norm(outputs + norm.shortcut, norm.scale.shape, norm.scale, norm.shift, norm.epsilon)
    return outputs
