"""The layer on a CPU: Numba's kernels one after another, with no tensor between them."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.attention.cpu import attend_backward, attend_forward
from khichdi_kernels.dropout.cpu import draws_of, new_mask
from khichdi_kernels.layer.dense import NOTHING, Dense, Norm, aligned


class Layer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, options: tuple[NDArray, int, float, float], *tensors: Tensor) -> Tensor:
        (offsets, heads, dropout, epsilon), (states, *weights) = options, map(_array, tensors)
        project, output, first_norm, widen, narrow, second_norm = zip(weights[::2], weights[1::2], strict=True)
        tokens, dim = states.shape
        layout = offsets, int((offsets[1:] - offsets[:-1]).max()), draws_of(0.0, 0)
        mask = new_mask(states.shape, dropout).numpy() if dropout else NOTHING
        projected, mixed = aligned(tokens + 1, 3 * dim), aligned(tokens, dim)

        steps = [Dense(states, *project, outputs=projected[:-1])]
        attend_forward(*_thirds(projected, heads), mixed.reshape(tokens, heads, -1), *layout)
        steps.append(Dense(mixed, *output, norm=Norm(mask, states, *first_norm, epsilon)))
        steps.append(Dense(middle := steps[-1].outputs, *widen, relu=True))
        steps.append(Dense(steps[-1].outputs, *narrow, norm=Norm(NOTHING, middle, *second_norm, epsilon)))

        ctx.save_for_backward(*tensors)  # only so that torch objects if one is changed before then
        ctx.kept = steps, projected, heads, layout
        return torch.from_numpy(steps[-1].outputs)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        (project, output, widen, narrow), projected, heads, layout = ctx.kept
        tokens, d_projected = len(ctx.saved_tensors[0]), np.empty_like(projected)

        d_hidden, d_middle, of_narrow = narrow.backward(_array(d_outputs))
        d_middle, _, of_widen = widen.backward(d_hidden, d_middle)
        d_mixed, d_states, of_output = output.backward(d_middle)
        d_mixed = d_mixed.reshape(tokens, heads, -1)
        attend_backward(*_thirds(projected, heads), d_mixed, *_thirds(d_projected, heads), *layout)
        d_states, _, of_project = project.backward(d_projected[:-1], d_states)
        return None, *map(torch.from_numpy, [d_states, *of_project, *of_output, *of_widen, *of_narrow])


def _array(tensor: Tensor) -> NDArray:
    return np.ascontiguousarray(tensor.numpy(force=True))


def _thirds(projected: NDArray, heads: int) -> list[NDArray]:
    """Query, key and value, from (tokens + 1, 3 × dim) with no copy.

    Each is (tokens, 3 × heads, head size), of which the first heads are its own. The last row is room to start late.
    """
    flat, width = projected.ravel(), projected.shape[1]
    return [flat[at : at - width].reshape(len(projected) - 1, 3 * heads, -1) for at in range(0, width, width // 3)]
