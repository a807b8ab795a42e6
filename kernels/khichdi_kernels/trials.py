"""A small job for each Triton kernel, which it must do as its reference does before it is trusted on a GPU.

Attention is tried in the form of the job that is waiting, so its trial also finds a card with too little shared memory.
A trial leaves torch's random numbers as they were.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from khichdi_kernels import losses
from khichdi_kernels.attention import packed_attention
from khichdi_kernels.backends import use_backend
from khichdi_kernels.lazy_adam import lazy_adam_step
from khichdi_kernels.skipgram import reference as skip_gram_reference

_TOLERANCE = 0.05  # of a result's norm. Rounding in bfloat16 stays well under it, and a broken kernel well over.


def run(operation: str, device: torch.device, *form: object) -> None:
    """Raises whatever Triton does, or ArithmeticError for a wrong result."""
    results = {}
    with torch.inference_mode(False), torch.enable_grad(), torch.autocast(device.type, enabled=False):
        # Twice, as a `Launcher` starts a kernel another way once it is compiled, and real jobs get that way.
        for backend in ("triton", "triton", "reference"):
            with use_backend(backend):
                results[backend] = _TRIALS[operation](backend, device, *form)
    for ours, plain in zip(results["triton"], results["reference"], strict=True):
        if not (ours.float() - plain.float()).norm() <= _TOLERANCE * plain.float().norm():
            raise ArithmeticError(f"the {operation.replace('_', ' ')} kernel gave a wrong result")


def _attention(
    _: str, device: torch.device, dtype: torch.dtype, heads: int, size: int, stride: int, drop: bool
) -> Sequence[Tensor]:
    offsets = torch.tensor([0, 3, 3, 50, 70])
    rows = _numbers(device, 3, 70, max(stride, heads * size)).to(dtype)
    inputs = [each[:, : heads * size].unflatten(1, (heads, size)) for each in rows]
    return _and_gradients(partial(packed_attention, offsets=offsets, dropout=0.1 * drop, seed=1), *inputs)


def _loss(_: str, device: torch.device, dtype: torch.dtype, name: str) -> Sequence[Tensor]:
    """A batch of several tiles and a batch of one, as each has kernels of its own."""
    shape, classes = ((1500,), 2) if name == "binary_cross_entropy" else ((300, 5), 5)
    logits, targets = _numbers(device, *shape).to(dtype), torch.arange(shape[0], device=device) % classes
    results: list[Tensor] = []
    for rows in (len(logits), 20):
        results += _and_gradients(partial(getattr(losses, name), targets=targets[:rows]), logits[:rows])
    return results


def _lazy_adam(_: str, device: torch.device, dtype: torch.dtype, dim: int) -> Sequence[Tensor]:
    table, moments = torch.zeros(4, dim, device=device, dtype=dtype), torch.zeros(4, 2, dim, device=device, dtype=dtype)
    rows = torch.tensor([[3, 0, 3]], device=device)
    gradient = torch.sparse_coo_tensor(rows, _numbers(device, 3, dim), table.shape, check_invariants=True)
    lazy_adam_step(table, gradient, moments, step=1, rate=0.1, epsilon=1e-8)
    return table, moments


def _skip_gram(backend: str, device: torch.device, width: int, window: int, negatives: int) -> Sequence[Tensor]:
    """One sentence of two words."""
    start = _numbers(torch.device("cpu"), 2, 6, width) * width**-0.5
    targets = np.arange(2 * (1 + negatives)).reshape(-1, 2).T.copy() % 6
    if backend == "triton":
        from khichdi_kernels.skipgram.gpu import train_windows

        matrices, drawn = start.to(device, copy=True), torch.tensor(targets, device=device)
        ones = torch.ones(2, dtype=torch.int64, device=device)
        train_windows(*matrices, targets=drawn, sentences=ones, reaches=ones, window=window, rate=0.05)
    else:
        matrices = start.clone()
        inputs, outputs = matrices.numpy()
        for centre in (0, 1):
            skip_gram_reference.train_window(inputs, outputs, targets[[1 - centre], 0], targets[centre], 0.05)
    return [matrices.cpu() - start]


def _numbers(device: torch.device, *shape: int) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(device)


def _and_gradients(operation: Callable[..., Tensor], *inputs: Tensor) -> Sequence[Tensor]:
    result = operation(*(each.requires_grad_() for each in inputs))
    return result.detach(), *torch.autograd.grad(result.float().square().sum(), inputs)


_TRIALS: dict[str, Callable[..., Sequence[Tensor]]] = {
    "attention": _attention,
    "loss": _loss,
    "lazy_adam": _lazy_adam,
    "skip_gram": _skip_gram,
}
