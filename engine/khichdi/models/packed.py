"""Sequences laid end to end, with no padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class PackedBatch:
    tokens: Tensor  # (tokens,)
    offsets: Tensor  # (sequences + 1,)
    longest: int

    @classmethod
    def of(cls, sequences: Sequence[NDArray[np.int64]], device: torch.device | str = "cpu") -> Self:
        lengths = [len(sequence) for sequence in sequences]
        tokens = torch.from_numpy(np.concatenate([np.empty(0, np.int64), *sequences]))
        offsets = torch.from_numpy(np.cumsum([0, *lengths]))
        return cls(tokens.to(device), offsets.to(device), max(lengths, default=0))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Tensor:
        """(sequences,)"""
        return self.offsets.diff()

    @cached_property
    def owners(self) -> Tensor:
        """(tokens,): the sequence that each token belongs to."""
        return torch.repeat_interleave(self.lengths, output_size=len(self.tokens))

    @cached_property
    def positions(self) -> Tensor:
        """(tokens,): each token's place in its own sequence."""
        return torch.arange(len(self.tokens), device=self.tokens.device) - self.offsets[self.owners]
