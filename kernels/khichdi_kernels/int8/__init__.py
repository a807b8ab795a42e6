"""A linear layer on bytes, with what follows it: the entry point. For prediction on a CPU.

Each row of the inputs is rounded on a scale of its own, and sums of bytes are exact. So a row's result depends neither
on the other rows nor on the number of threads.

It takes arrays: for one short text, calls to torch would cost as much as the arithmetic.
"""

from khichdi_kernels.int8 import cpu, reference
from khichdi_kernels.int8.operands import Activation, Floats, Norm, Weights
from khichdi_kernels.simd import LANES


def int8_linear(
    states: Floats, weights: Weights, *, activation: Activation | None = None, norm: Norm | None = None
) -> Floats:
    """(tokens, inputs) to (tokens, outputs). An activation comes first, and then a shortcut and layer norm."""
    outputs, inputs = weights.product.shape
    # The kernels check no bounds.
    if states.shape[1:] != (inputs,) or (norm and norm.shortcut.shape != (len(states), outputs)):
        raise ValueError(f"the states must be (tokens, {inputs}), and a shortcut (tokens, {outputs})")
    is_tuned = len(states) > 0 and inputs % LANES == outputs % LANES == 0
    return (cpu if is_tuned else reference).linear(states, weights, activation, norm)
