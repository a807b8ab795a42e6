"""A linear layer on bytes, with what follows it: the entry point. For prediction on a CPU.

Each row of the inputs is rounded on a scale of its own, and sums of bytes are exact. So a row's result depends neither
on the other rows nor on the number of threads.
"""

from torch import Tensor

from khichdi_kernels.backends import backend_for
from khichdi_kernels.implementations import implementation
from khichdi_kernels.int8.operands import Activation, Norm, Weights
from khichdi_kernels.simd import LANES


def int8_linear(
    states: Tensor, weights: Weights, *, activation: Activation | None = None, norm: Norm | None = None
) -> Tensor:
    """(tokens, inputs) to (tokens, outputs). An activation comes first, and then a shortcut and layer norm."""
    outputs, inputs = weights.product.shape
    # The kernels check no bounds.
    if states.shape[1:] != (inputs,) or (norm and norm.shortcut.shape != (len(states), outputs)):
        raise ValueError(f"the states must be (tokens, {inputs}), and a shortcut (tokens, {outputs})")
    is_tuned = len(states) > 0 and inputs % LANES == outputs % LANES == 0
    backend = backend_for(states, "int8") if is_tuned else "reference"
    return implementation("int8", backend).linear(states, weights, activation, norm)
