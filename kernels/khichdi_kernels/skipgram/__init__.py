"""Skip-gram with negative sampling: the entry point."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels import simd
from khichdi_kernels.memory import aligned_zeros
from khichdi_kernels.skipgram.cpu import train_sentences
from khichdi_kernels.skipgram.noise import alias_table

_WORDS_PER_JOB = 10_000
LARGEST_GPU_WINDOW, MOST_GPU_NEGATIVES = 16, 31  # what one tile holds


class NegativeSampler:
    """Two matrices of word vectors, and the passes that train them.

    keep: (words,), the chance that subsampling keeps each word.
    noise: (words,), weights in proportion to which negatives are drawn.
    `inputs` and `outputs` are (words, dim) and start at zero: fill them before the first pass.
    """

    def __init__(self, *, dim: int, keep: NDArray, noise: NDArray, window: int, negatives: int) -> None:
        # The kernel takes two vectors at a step. The extra columns are zero and stay so.
        width = -(-dim // (2 * simd.LANES)) * 2 * simd.LANES
        self._matrices = aligned_zeros(len(keep), width), aligned_zeros(len(keep), width)
        self._noise = noise
        self._sampling = keep.astype(np.float32), alias_table(noise), window, negatives
        self.inputs, self.outputs = (matrix[:, :dim] for matrix in self._matrices)

    def runs_on(self, device: str) -> bool:
        """Whether the Triton kernel passes its trial on this GPU. PyTorch has no operation to fall back on."""
        import torch

        from khichdi_kernels.backends import triton_runs

        _, _, window, negatives = self._sampling
        return triton_runs(torch.device(device), "skip_gram", self._matrices[0].shape[1], window, negatives)

    def train(
        self,
        words: NDArray[np.int32],
        offsets: NDArray[np.int64],
        *,
        rates: tuple[float, float],
        threads: int,
        random: np.random.Generator,
        triton_on: str | None = None,
    ) -> None:
        """One pass over the sentences `words[offsets[i] : offsets[i + 1]]`, repeatable with one thread.

        The rate falls in a straight line from `rates[0]` to `rates[1]`. `triton_on` names a torch device to train on.
        """
        if len(words) and not 0 <= words.min() <= words.max() < len(self.inputs):
            raise IndexError("a word's number lies outside the matrices")
        if triton_on:
            from khichdi_kernels.skipgram.gpu import train_pass

            (keep, _, window, negatives), seed = self._sampling, int(random.integers(2**63))
            train_pass(self._matrices, words, offsets, keep, self._noise, window, negatives, rates, seed, triton_on)
            return
        firsts = np.unique(np.searchsorted(offsets, np.arange(0, len(words), _WORDS_PER_JOB), "right") - 1)
        lasts = [*firsts[1:], len(offsets) - 1]
        job_rates = np.interp(offsets[firsts], (0, len(words)), rates)
        seeds = random.integers(2**63, size=len(firsts))

        def run(first: int, last: int, rate: float, seed: int) -> None:
            train_sentences(self._matrices, self._sampling, words, offsets[first : last + 1], rate, seed)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, firsts, lasts, job_rates, seeds))
