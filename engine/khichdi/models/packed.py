"""Sequences laid end to end, with no padding."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


class Encoded(NamedTuple):
    """One text as its embedder reads it. A token is a bag of pieces, each a row of the embedder."""

    pieces: NDArray[np.int64]
    bag_sizes: NDArray[np.int64]  # (tokens,)
    cuts: tuple[int, ...] = ()  # the tokens that must start its later windows, where not any may

    @classmethod
    def of_bags(cls, bags: Sequence[Sequence[int]]) -> "Encoded":
        pieces = np.fromiter(chain.from_iterable(bags), np.int64)
        return cls(pieces, np.array(list(map(len, bags)), np.int64))

    @classmethod
    def joined(cls, parts: Sequence["Encoded"]) -> "Encoded":
        return cls(np.concatenate([part.pieces for part in parts]), np.concatenate([part.bag_sizes for part in parts]))

    def part(self, start: int, end: int) -> "Encoded":
        """These tokens alone."""
        return Encoded(
            self.pieces[self.bag_sizes[:start].sum() : self.bag_sizes[:end].sum()], self.bag_sizes[start:end]
        )

    def windows(self, size: int) -> list["Encoded"]:
        """Parts of at most this many tokens: at its cuts, or else the fewest of even length. At least one."""
        tokens = len(self.bag_sizes)
        count = max(math.ceil(tokens / size), 1)
        cuts = self.cuts or [at * tokens // count for at in range(1, count)]
        return [self.part(start, end) for start, end in pairwise([0, *cuts, tokens])]

    def opening(self, size: int) -> "Encoded":
        """As much of its start as one window holds."""
        return self.part(0, self.cuts[0] if self.cuts else size)


def fill_windows(sizes: Sequence[int], window: int) -> Iterator[slice]:
    """Runs of items, each as long as their sizes fit a window. No item may be larger than one."""
    start = filled = 0
    for at, size in enumerate(sizes):
        if filled + size > window:
            yield slice(start, at)
            start, filled = at, 0
        filled += size
    if sizes:
        yield slice(start, len(sizes))


@dataclass(frozen=True)
class PackedBatch:
    pieces: Tensor  # (pieces,)
    bag_offsets: Tensor  # (tokens + 1,): each token's first piece
    offsets: Tensor  # (sequences + 1,): each sequence's first token
    longest: int
    window_offsets: Tensor | None = None  # (windows + 1,), if some sequence has cuts of its own

    @classmethod
    def of(cls, texts: Sequence[Encoded], device: torch.device | str = "cpu") -> Self:
        lengths = [len(text.bag_sizes) for text in texts]
        pieces = np.concatenate([np.empty(0, np.int64), *(text.pieces for text in texts)])
        bag_offsets = np.concatenate([[0], *(text.bag_sizes for text in texts)]).cumsum()
        arrays = pieces, bag_offsets, np.cumsum([0, *lengths])
        pieces_there, bags_there, offsets_there = (torch.from_numpy(array).to(device) for array in arrays)
        window_offsets = None
        if cuts := [first + cut for first, text in zip(arrays[2], texts, strict=False) for cut in text.cuts]:
            window_offsets = torch.from_numpy(np.union1d(arrays[2], cuts)).to(device)
        return cls(pieces_there, bags_there, offsets_there, max(lengths, default=0), window_offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def in_windows(self, size: int) -> Self:
        """The same tokens, with each sequence cut into sequences of at most this size."""
        if self.longest <= size:
            return self
        if self.window_offsets is not None:
            return replace(self, offsets=self.window_offsets, longest=size)
        starts = torch.nonzero(self.positions % size == 0)[:, 0]
        return replace(self, offsets=torch.cat([starts, self.offsets[-1:]]), longest=size)

    @cached_property
    def lengths(self) -> Tensor:
        """(sequences,)"""
        return self.offsets.diff()

    @cached_property
    def owners(self) -> Tensor:
        """(tokens,): the sequence that each token belongs to."""
        return torch.repeat_interleave(self.lengths, output_size=len(self.bag_offsets) - 1)

    @cached_property
    def positions(self) -> Tensor:
        """(tokens,): each token's place in its own sequence."""
        return torch.arange(len(self.owners), device=self.offsets.device) - self.offsets[self.owners]
