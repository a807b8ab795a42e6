"""Each kernel beside its peer, forward and backward, on made-up comments."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.harness.made_up import comment_lengths
from benchmarks.harness.measuring import Job, Row, Setup, Work, beside_ours, race
from khichdi_kernels import binary_cross_entropy, cross_entropy, focal_loss, hinge_loss, kl_divergence, packed_attention

# Comments, heads, head size and dropout.
_ATTENTION_CASES = {
    "cpu": [(32, 6, 50, 0.0), (32, 12, 64, 0.0), (32, 12, 64, 0.1)],
    "cuda": [(32, 12, 64, 0.0), (512, 12, 64, 0.0), (512, 12, 64, 0.1)],
}
_LOSS_ROWS = {"cpu": (32, 4096), "cuda": (32, 4096, 262_144)}
_CLASSES = 6
_Operation = Callable[..., Tensor]


def attention_rows(setup: Setup) -> Iterator[Row]:
    for device in setup.devices:
        for case in _ATTENTION_CASES[device]:
            yield from _attention(device, *case, rounds=5 if setup.quick else 15)


def _attention(device: str, comments: int, heads: int, size: int, dropout: float, rounds: int) -> Iterator[Row]:
    dtype, lengths = torch.bfloat16 if device == "cuda" else torch.float32, torch.from_numpy(comment_lengths(comments))
    offsets, longest = functional.pad(lengths.cumsum(0), (1, 0)).to(device), int(lengths.max())
    packed = [torch.randn(int(lengths.sum()), heads, size, device=device, dtype=dtype) for _ in "qkv"]
    # The peer is handed its padded tensors and its mask ready made.
    padded = [
        pad_sequence(list(states.split(lengths.tolist())), True).transpose(1, 2).contiguous() for states in packed
    ]
    mask = (torch.arange(longest) < lengths[:, None])[:, None, None].to(device)
    jobs = {
        "ours": _step(partial(packed_attention, offsets=offsets, longest=longest, dropout=dropout), packed),
        "padded SDPA": _step(
            partial(functional.scaled_dot_product_attention, attn_mask=mask, dropout_p=dropout), padded
        ),
    }
    if device == "cuda" and not dropout:
        from torch.nn.attention.varlen import varlen_attn

        ends = offsets.int()
        jobs["varlen_attn"] = _step(
            partial(varlen_attn, cu_seq_q=ends, cu_seq_k=ends, max_q=longest, max_k=longest), packed
        )
    # Six products. Forward moves four tensors of the query's size, and backward seven.
    work = Work(12 * heads * size * float(lengths.square().sum()), 11 * packed[0].nbytes, dtype)
    case = f"{comments} comments, {heads}×{size}, dropout {dropout:g}"
    yield from beside_ours(race(jobs, rounds=rounds, calls=5), "attention", case, work, device=device)


def loss_rows(setup: Setup) -> Iterator[Row]:
    for device in setup.devices:
        for name, rows in product(_losses(1, device), _LOSS_ROWS[device]):
            logits = torch.randn(rows if name.startswith("binary") else (rows, _CLASSES), device=device)
            ours, peer = (_step(loss, [logits]) for loss in _losses(rows, device)[name])
            times = race({"ours": ours, "torch": peer}, rounds=15, calls=20 if setup.quick else 200)
            yield from beside_ours(times, name, f"{rows:,} rows", Work(0, 2 * logits.nbytes), device=device)


def _losses(rows: int, device: str) -> dict[str, tuple[_Operation, _Operation]]:
    """Ours and torch's, each waiting for its logits."""
    targets, weight = torch.randint(_CLASSES, (rows,), device=device), torch.rand(_CLASSES, device=device)
    binary, soft = (targets % 2).float(), torch.randn(rows, _CLASSES, device=device).softmax(1)
    return {
        "binary cross-entropy": (
            partial(binary_cross_entropy, targets=binary),
            partial(functional.binary_cross_entropy_with_logits, target=binary),
        ),
        "weighted cross-entropy": (
            partial(cross_entropy, targets=targets, weight=weight),
            partial(functional.cross_entropy, target=targets, weight=weight),
        ),
        "hinge": (partial(hinge_loss, targets=targets), partial(functional.multi_margin_loss, target=targets)),
        "focal": (partial(focal_loss, targets=targets), partial(_torch_focal, targets=targets)),
        "KL divergence": (partial(kl_divergence, targets=soft), partial(_torch_kl, targets=soft)),
    }


def _torch_focal(logits: Tensor, targets: Tensor) -> Tensor:
    surprise = functional.cross_entropy(logits, targets, reduction="none")
    return (torch.expm1(-surprise).square() * surprise).mean()


def _torch_kl(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.kl_div(logits.log_softmax(1), targets, reduction="batchmean")


def _step(operation: Callable[..., Any], inputs: list[Tensor]) -> Job:
    """One forward and backward pass, warmed up."""
    inputs = [tensor.requires_grad_() for tensor in inputs]
    upstream = torch.ones_like(operation(*inputs))

    def step() -> None:
        torch.autograd.grad(operation(*inputs), inputs, upstream)

    step()
    return step
