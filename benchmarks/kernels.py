"""Each kernel beside its peer, forward and backward, on made-up comments."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.measuring import Timing, race, write_results
from khichdi.console import print_table
from khichdi_kernels import binary_cross_entropy, cross_entropy, focal_loss, hinge_loss, kl_divergence, packed_attention


class Row(NamedTuple):
    kernel: str
    case: str
    path: str
    peer: str
    our_time: Timing
    peer_time: Timing

    @property
    def speed_up(self) -> float:
        return self.peer_time.median / self.our_time.median


def comment_lengths(count: int) -> NDArray[np.int64]:
    """Log-normal: half have at most 14 words, and about one in thirty has more than 64."""
    return np.random.default_rng(0).lognormal(2.65, 0.8, count).clip(1, 256).astype(np.int64)


def benchmark_kernels(kernels: Collection[str], threads: int, out: Path) -> None:
    torch.set_num_threads(threads)
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    rows: list[Row] = []
    for device in ["cpu", "cuda"] if gpu else ["cpu"]:
        if "attention" in kernels:
            rows += _attention_rows(device)
        if "loss" in kernels:
            rows += _loss_rows(device)
    if "skip-gram" in kernels:
        rows.append(_skip_gram_row(threads))

    header = ["kernel", "case", "path", "peer", "ours: median (range)", "peer: median (range)", "speed-up"]
    print_table(header, ([*map(str, row), f"{row.speed_up:.2f}×"] for row in rows))
    triton = f"measured on {gpu}" if gpu else "not measured: there is no GPU"
    print(f"\n{threads} CPU threads. The Triton rows were {triton}.")
    records = [
        row._asdict()
        | {"our_time": row.our_time._asdict(), "peer_time": row.peer_time._asdict(), "speed_up": row.speed_up}
        for row in rows
    ]
    write_results(out, {"threads": threads, "triton": triton, "rows": records})


def _attention_rows(device: str) -> Iterator[Row]:
    dtype = torch.bfloat16 if device == "cuda" else torch.float32
    cases = [(32, 6, 50, 0.0), (32, 12, 64, 0.0), (32, 12, 64, 0.1)] + [(512, 12, 64, 0.1)] * (device == "cuda")
    for comments, heads, size, dropout in cases:
        lengths = torch.from_numpy(comment_lengths(comments))
        offsets, longest = functional.pad(lengths.cumsum(0), (1, 0)).to(device), int(lengths.max())
        packed = [torch.randn(int(lengths.sum()), heads, size, device=device, dtype=dtype) for _ in "qkv"]
        # The peer is handed its padded tensors and its mask ready made.
        padded = [
            pad_sequence(list(each.split(lengths.tolist())), True).transpose(1, 2).contiguous() for each in packed
        ]
        mask = (torch.arange(longest) < lengths[:, None])[:, None, None].to(device)
        ours = partial(packed_attention, offsets=offsets, longest=longest, dropout=dropout)
        peer = partial(functional.scaled_dot_product_attention, attn_mask=mask, dropout_p=dropout)
        case = f"{comments} comments, {heads}×{size}, dropout {dropout:g}"
        yield _row("attention", case, device, "padded SDPA", _step(ours, packed), _step(peer, padded), calls=5)


def _loss_rows(device: str) -> Iterator[Row]:
    for rows in (32, 4096):
        logits = [torch.randn(rows, device=device)]
        targets = torch.randint(2, (rows,), device=device).float()
        ours = _step(partial(binary_cross_entropy, targets=targets), logits)
        peer = _step(partial(functional.binary_cross_entropy_with_logits, target=targets), logits)
        yield _row("binary cross-entropy", f"{rows} rows", device, "torch", ours, peer, calls=200)
    for rows in (32, 4096):
        logits, weight = [torch.randn(rows, 6, device=device)], torch.rand(6, device=device)
        targets, soft = torch.randint(6, (rows,), device=device), torch.randn(rows, 6, device=device).softmax(1)
        rivals: dict[str, tuple[Callable[..., Tensor], Callable[..., Tensor]]] = {
            "weighted cross-entropy": (
                partial(cross_entropy, targets=targets, weight=weight),
                partial(functional.cross_entropy, target=targets, weight=weight),
            ),
            "hinge": (partial(hinge_loss, targets=targets), partial(functional.multi_margin_loss, target=targets)),
            "focal": (partial(focal_loss, targets=targets), partial(_torch_focal, targets=targets)),
            "KL divergence": (partial(kl_divergence, targets=soft), partial(_torch_kl, targets=soft)),
        }
        for name, pair in rivals.items():
            steps = (_step(each, logits) for each in pair)
            yield _row(name, f"{rows} rows, 6 classes", device, "torch", *steps, calls=200)


def _torch_focal(logits: Tensor, targets: Tensor) -> Tensor:
    surprise = functional.cross_entropy(logits, targets, reduction="none")
    return (torch.expm1(-surprise).square() * surprise).mean()


def _torch_kl(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.kl_div(logits.log_softmax(1), targets, reduction="batchmean")


def _skip_gram_row(threads: int) -> Row:
    from benchmarks.word2vec import race_skip_grams

    lengths = comment_lengths(15_000)
    frequencies = 1 / np.arange(3, 100_000)  # Zipf's law
    words = np.random.default_rng(0).choice(len(frequencies), lengths.sum(), p=frequencies / frequencies.sum())
    sentences = [each.tolist() for each in np.split(words.astype(str), lengths.cumsum()[:-1])]
    times = race_skip_grams(sentences, threads)
    return Row("skip-gram", f"{len(words):,} words, 5 epochs", "Numba", "gensim", times["ours"], times["gensim"])


def _step(operation: Callable[..., Tensor], inputs: list[Tensor]) -> Callable[[], object]:
    """One forward and backward pass, warmed up."""
    inputs = [each.requires_grad_() for each in inputs]
    upstream = torch.ones_like(operation(*inputs))

    def step() -> None:
        torch.autograd.grad(operation(*inputs), inputs, upstream)
        if upstream.is_cuda:
            torch.cuda.synchronize()

    step()
    return step


def _row(kernel: str, case: str, device: str, peer: str, *steps: Callable[[], object], calls: int) -> Row:
    times = race(dict(zip(("ours", "peer"), steps, strict=True)), rounds=15, calls=calls)
    return Row(kernel, case, "Triton" if device == "cuda" else "Numba", peer, times["ours"], times["peer"])
