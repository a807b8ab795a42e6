"""What a linear layer on bytes is given."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.int8.products import Product

Floats = NDArray[np.float32]  # contiguous
Activation = Literal["relu", "gelu", "gelu-tanh"]
HIGHEST_LEVEL = 255  # of an input: its row's lowest value is level 0
LEAST_RANGE = 1e-12


class Weights(NamedTuple):
    product: Product  # holds the bytes
    scales: Floats  # (outputs,): what restores each row of bytes
    row_sums: Floats  # (outputs,), of the restored weights
    bias: Floats  # (outputs,)
    input_gains: Floats  # (inputs,): each column of the inputs is multiplied by its own before it is rounded


class Norm(NamedTuple):
    """A shortcut and layer norm."""

    shortcut: Floats  # (tokens, outputs)
    scale: Floats  # (outputs,)
    shift: Floats  # (outputs,)
    epsilon: float
