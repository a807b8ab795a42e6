"""The layer in plain PyTorch, which is also what a GPU runs."""

from torch import Tensor, nn


def dense(inputs: Tensor, weight: Tensor, bias: Tensor, relu: bool, then: tuple[Tensor, nn.LayerNorm] | None) -> Tensor:
    outputs = nn.functional.linear(inputs, weight, bias)
    outputs = outputs.relu_() if relu else outputs
    return then[1](then[0] + outputs) if then else outputs
