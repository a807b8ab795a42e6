"""The linear layer on bytes, in plain NumPy and PyTorch."""

import numpy as np
import torch
from torch import nn

from khichdi_kernels.int8.operands import HIGHEST_LEVEL, LEAST_RANGE, Activation, Floats, Norm, Weights


def linear(states: Floats, weights: Weights, activation: Activation | None, norm: Norm | None) -> Floats:
    """See `int8_linear`."""
    states = states * weights.input_gains
    lowest = states.min(1, keepdims=True)
    step = np.maximum(states.max(1, keepdims=True) - lowest, LEAST_RANGE) / HIGHEST_LEVEL
    levels = torch.from_numpy((states - lowest) / step).round()
    sums = (levels @ weights.product.unpacked().float().T).numpy()
    outputs = torch.from_numpy(sums * weights.scales * step + lowest * weights.row_sums + weights.bias)
    if activation == "relu":
        outputs = outputs.relu()
    elif activation:
        outputs = nn.functional.gelu(outputs, approximate="tanh" if activation == "gelu-tanh" else "none")
    if norm:
        shortcut, scale, shift = map(torch.from_numpy, (norm.shortcut, norm.scale, norm.shift))
        outputs = nn.functional.layer_norm(outputs + shortcut, scale.shape, scale, shift, norm.epsilon)
    return outputs.numpy()
