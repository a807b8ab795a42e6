"""Sequences laid end to end, with no padding."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


class Encoded(NamedTuple):
    """One text as its embedder reads it. A token is a bag of pieces, each a row of the embedder."""

    pieces: NDArray[np.int64]
    bag_sizes: NDArray[np.int64]  # (tokens,)
    cuts: tuple[int, ...] = ()  # the tokens at which its later windows start, if it may not be cut just anywhere

    @classmethod
    def of_bags(cls, bags: Sequence[Sequence[int]]) -> "Encoded":
        pieces = np.fromiter(chain.from_iterable(bags), np.int64)
        return cls(pieces, np.array(list(map(len, bags)), np.int64))

    @classmethod
    def joined(cls, parts: Sequence["Encoded"]) -> "Encoded":
        return cls(np.concatenate([part.pieces for part in parts]), np.concatenate([part.bag_sizes for part in parts]))

    def part(self, start: int, end: int) -> "Encoded":
        """These tokens alone."""
        sizes = self.bag_sizes
        return Encoded(self.pieces[sizes[:start].sum() : sizes[:end].sum()], sizes[start:end])

    def at(self, tokens: NDArray[np.int64]) -> "Encoded":
        """These tokens, in this order. They may repeat."""
        sizes = self.bag_sizes[tokens]
        shifts = self.bag_sizes.cumsum()[tokens] - sizes.cumsum()
        return Encoded(self.pieces[np.arange(sizes.sum()) + shifts.repeat(sizes)], sizes)

    def split(self, lengths: Sequence[int]) -> list["Encoded"]:
        """Into runs of so many tokens."""
        tokens = np.cumsum([0, *lengths])
        pieces = np.append(0, self.bag_sizes.cumsum())[tokens]
        runs = zip(pairwise(pieces.tolist()), pairwise(tokens.tolist()), strict=True)
        return [Encoded(self.pieces[first:last], self.bag_sizes[start:end]) for (first, last), (start, end) in runs]

    def windows(self, size: int) -> list["Encoded"]:
        """Parts of at most this many tokens: at its cuts, or else the fewest of even length. At least one."""
        tokens = len(self.bag_sizes)
        count = max(math.ceil(tokens / size), 1)
        cuts = self.cuts or [at * tokens // count for at in range(1, count)]
        return [self.part(start, end) for start, end in pairwise([0, *cuts, tokens])]

    def opening(self, size: int) -> "Encoded":
        """As much of its start as one window holds."""
        return self.part(0, self.cuts[0] if self.cuts else size)


_NO_TEXT = Encoded.of_bags([])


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


def sent_to(device: torch.device | str, values: NDArray | Tensor) -> Tensor:
    """From the host. Out of pinned memory, a copy to a GPU need not wait for the work that is queued there."""
    tensor = torch.as_tensor(values)
    return tensor.pin_memory().to(device, non_blocking=True) if torch.device(device).type == "cuda" else tensor


@dataclass(frozen=True)
class PackedBatch:
    """Whatever decides a shape is worked out `on_host`: to read it back from a GPU would stall the step."""

    pieces: Tensor  # (pieces,)
    bag_offsets: Tensor  # (tokens + 1,): each token's first piece
    offsets: Tensor  # (sequences + 1,): each sequence's first token
    longest: int
    window_offsets: Tensor | None = None  # (windows + 1,) on the host, if some sequence has cuts of its own
    _original: Self | None = None  # of a batch on a GPU

    @classmethod
    def of(cls, texts: Sequence[Encoded], device: torch.device | str = "cpu") -> Self:
        all_pieces, bag_sizes, all_cuts = zip(_NO_TEXT, *texts, strict=True)
        lengths = list(map(len, bag_sizes))
        pieces = torch.from_numpy(np.concatenate(all_pieces))
        offsets = np.array([*accumulate(lengths)])
        bag_offsets = torch.from_numpy(np.concatenate([[0], *bag_sizes]).cumsum())
        starts = accumulate(lengths)  # the first length is that of the empty text
        cuts = [start + cut for start, text_cuts in zip(starts, all_cuts[1:], strict=False) for cut in text_cuts]
        window_offsets = torch.from_numpy(np.union1d(offsets, cuts)) if cuts else None
        return cls(pieces, bag_offsets, torch.from_numpy(offsets), max(lengths), window_offsets).to(device)

    @property
    def device(self) -> torch.device:
        return self.offsets.device

    @property
    def on_host(self) -> Self:
        return self if self._original is None else self._original

    def to(self, device: torch.device | str) -> Self:
        """From the host, in one copy."""
        if torch.device(device).type == "cpu":
            return self
        parts = [self.pieces, self.bag_offsets, self.offsets]
        pieces, bag_offsets, offsets = sent_to(device, torch.cat(parts)).split(list(map(len, parts)))
        return replace(self, pieces=pieces, bag_offsets=bag_offsets, offsets=offsets, _original=self)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def in_windows(self, size: int) -> Self:
        """The same tokens, with each sequence cut into sequences of at most this size."""
        if self.longest <= size:
            return self
        host = self.on_host
        offsets = self.window_offsets
        if offsets is None:
            offsets = torch.cat([torch.nonzero(host.positions % size == 0)[:, 0], host.offsets[-1:]])
        return replace(host, offsets=offsets, longest=size).to(self.device)

    @property
    def distinct_pieces(self) -> Tensor:
        return sent_to(self.device, self.on_host.pieces.unique())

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
        offsets = self.on_host.offsets.numpy()
        return sent_to(self.device, np.arange(offsets[-1]) - offsets[:-1].repeat(offsets[1:] - offsets[:-1]))
