"""Sums of bags in plain PyTorch, which is also what a GPU runs."""

import torch
from torch import Tensor


def sum_bags(table: Tensor, pieces: Tensor, offsets: Tensor, words: int, gain: float) -> Tensor:
    sizes = offsets.diff()
    gram_shares = sizes.to(table.dtype).rsqrt().repeat_interleave(sizes, output_size=len(pieces))
    shares = torch.where(pieces < words, 1.0, gram_shares * gain)
    return torch.nn.functional.embedding_bag(
        pieces, table, offsets, mode="sum", sparse=True, per_sample_weights=shares, include_last_offset=True
    )
