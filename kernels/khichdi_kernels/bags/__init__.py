"""A word's vector as the sum of its bag of rows, one for the word and one for each n-gram: the entry point."""

import torch
from torch import Tensor

from khichdi_kernels.backends import backend_for
from khichdi_kernels.implementations import implementation


def sum_bags(table: Tensor, pieces: Tensor, offsets: Tensor, *, words: int, gain: float) -> Tensor:
    """(bags, dim), where bag i is the rows `pieces[offsets[i] : offsets[i + 1]]`. The table's gradient is sparse.

    The first `words` rows count once. Any other counts `gain` over the root of its bag's size, so that a long word's
    n-grams weigh as much as a short word's.
    """
    is_tuned = table.is_cpu and table.dtype == torch.float32 and backend_for(table, "bags") == "numba"
    return implementation("bags", "numba" if is_tuned else "reference").sum_bags(table, pieces, offsets, words, gain)
