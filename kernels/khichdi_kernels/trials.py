"""A small job for each Triton kernel, which it must do as its reference does before it is trusted on a GPU.

Attention is tried in the form of the job that is waiting, so its trial also finds a card with too little shared memory.
A trial calls the implementations, and not the entry points, which wait for it. It leaves torch's random numbers alone.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from khichdi_kernels.implementations import Backend, implementation

_TOLERANCE = 0.05  # of a result's norm. Rounding in bfloat16 stays well under it, and a broken kernel well over.
# What each loss takes after its targets, and before the target to ignore and the reduction.
_LOSS_OPTIONS: dict[str, tuple[object, ...]] = {
    "focal_loss": (None, 2.0),  # weight, gamma
    "hinge_loss": (),
    "kl_divergence": (0.0,),  # smoothing
    "binary_cross_entropy": (),
}


def run(operation: str, device: torch.device, *form: object) -> None:
    """Raises whatever Triton does, or ArithmeticError for a wrong result."""
    trial = _TRIALS[operation]
    with torch.inference_mode(False), torch.enable_grad(), torch.autocast(device.type, enabled=False):
        # Twice, as a `Launcher` starts a kernel another way once it is compiled, and real jobs get that way.
        trial("triton", device, *form)
        results = trial("triton", device, *form)
        references = trial("reference", device, *form)
    for result, reference in zip(results, references, strict=True):
        error = (result.float() - reference.float()).norm()
        if not error <= _TOLERANCE * reference.float().norm():  # a NaN fails too
            raise ArithmeticError(f"the {operation.replace('_', ' ')} kernel gave a wrong result")


def _attention(
    backend: Backend, device: torch.device, dtype: torch.dtype, heads: int, size: int, stride: int, drop: bool
) -> Sequence[Tensor]:
    attend = implementation("attention", backend).attend
    offsets = torch.tensor([0, 3, 3, 50, 70], device=device)
    longest, seed = 47, 1
    dropout = 0.1 if drop else 0.0
    projections = _numbers(device, 3, 70, max(stride, heads * size)).to(dtype)
    inputs = [rows[:, : heads * size].unflatten(1, (heads, size)) for rows in projections]
    return _and_gradients(attend, inputs, offsets, longest, dropout, seed)


def _loss(backend: Backend, device: torch.device, dtype: torch.dtype, name: str) -> Sequence[Tensor]:
    """A batch of several tiles and a batch of one, as each has kernels of its own."""
    loss = getattr(implementation("losses", backend), name)
    shape, classes = ((1500,), 2) if name == "binary_cross_entropy" else ((300, 5), 5)
    logits = _numbers(device, *shape).to(dtype)
    targets = torch.arange(shape[0], device=device) % classes
    ignore_index = -100
    results: list[Tensor] = []
    for rows in (len(logits), 20):
        results += _and_gradients(loss, [logits[:rows]], targets[:rows], *_LOSS_OPTIONS[name], ignore_index, "mean")
    return results


def _lazy_adam(backend: Backend, device: torch.device, dtype: torch.dtype, dim: int) -> Sequence[Tensor]:
    table = torch.zeros(4, dim, device=device, dtype=dtype)
    moments = torch.zeros(4, 2, dim, device=device, dtype=dtype)
    rows = torch.tensor([[3, 0, 3]], device=device)
    gradient = torch.sparse_coo_tensor(rows, _numbers(device, 3, dim), table.shape, check_invariants=True)
    betas, rate, epsilon = (0.9, 0.999), 0.03, 1e-8
    implementation("lazy_adam", backend).step(table, gradient, moments, betas, rate, epsilon)
    return table, moments


def _skip_gram(backend: Backend, device: torch.device, width: int, window: int, negatives: int) -> Sequence[Tensor]:
    """One sentence of two words."""
    start = _numbers(torch.device("cpu"), 2, 6, width) * width**-0.5
    targets = np.arange(2 * (1 + negatives)).reshape(-1, 2).T.copy() % 6
    module = implementation("skipgram", backend)
    if backend == "triton":
        matrices, drawn = start.to(device, copy=True), torch.tensor(targets, device=device)
        ones = torch.ones(2, dtype=torch.int64, device=device)
        module.train_windows(*matrices, targets=drawn, sentences=ones, reaches=ones, window=window, rate=0.05)
    else:
        matrices = start.clone()
        inputs, outputs = matrices.numpy()
        for centre in (0, 1):
            module.train_window(inputs, outputs, targets[[1 - centre], 0], targets[centre], 0.05)
    return [matrices.cpu() - start]


def _numbers(device: torch.device, *shape: int) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(device)


def _and_gradients(operation: Callable[..., Tensor], inputs: Sequence[Tensor], *options: object) -> Sequence[Tensor]:
    result = operation(*(tensor.requires_grad_() for tensor in inputs), *options)
    return result.detach(), *torch.autograd.grad(result.float().square().sum(), inputs)


_TRIALS: dict[str, Callable[..., Sequence[Tensor]]] = {
    "attention": _attention,
    "loss": _loss,
    "lazy_adam": _lazy_adam,
    "skip_gram": _skip_gram,
}
