"""What a linear layer on bytes is given."""

from typing import Literal, NamedTuple

from torch import Tensor

from khichdi_kernels.int8.products import Product

Activation = Literal["relu", "gelu", "gelu-tanh"]
HIGHEST_LEVEL = 255  # of an input: its row's lowest value is level 0
LEAST_RANGE = 1e-12


class Weights(NamedTuple):
    product: Product  # holds the bytes
    scales: Tensor  # (outputs,): what restores each row of bytes
    row_sums: Tensor  # (outputs,), of the restored weights
    bias: Tensor  # (outputs,)
    input_gains: Tensor  # (inputs,): each column of the inputs is multiplied by its own before it is rounded


class Norm(NamedTuple):
    """A shortcut and layer norm."""

    shortcut: Tensor  # (tokens, outputs)
    scale: Tensor  # (outputs,)
    shift: Tensor  # (outputs,)
    epsilon: float
