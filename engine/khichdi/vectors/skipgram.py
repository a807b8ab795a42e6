"""Skip-gram word vectors."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.errors import InputError
from khichdi.runtime.console import progress
from khichdi.runtime.devices import choose_device
from khichdi.runtime.packages import naming_missing_packages
from khichdi.settings import DeviceName, check_choices
from khichdi.vectors.corpus import Corpus
from khichdi.vectors.limits import check_limits
from khichdi.vectors.word_vectors import WordVectors
from khichdi_kernels.skipgram import LARGEST_GPU_WINDOW, MOST_GPU_NEGATIVES, NegativeSampler

Objective = Literal["negative-sampling", "softmax"]
Start = Literal["xavier", "normal"]
_DEFAULT_RATES = {"negative-sampling": 0.025, "softmax": 0.01}
_LAST_RATE_SHARE = 0.1


@dataclass(kw_only=True, eq=False)
class SkipGram:
    """Learns a vector for each word from the words around it. After `fit`, see `vectors`.

    `objective="softmax"` is the slow baseline that scores every word, trained with Adam.
    `rate` is the first learning rate; negative sampling decays it exponentially.
    `start` is how negative sampling fills its matrices: "normal" is the standard normal, as in torch.
    With one thread of a CPU, the same seed gives the same vectors.
    """

    dim: int = 300
    window: int = 5
    negatives: int = 10
    epochs: int = 5
    min_count: int = 1
    threads: int = 2
    subsample: float = 1e-3
    noise_power: float = 0.75
    rate: float | None = None
    objective: Objective = "negative-sampling"
    start: Start = "xavier"
    seed: int = 0
    device: DeviceName = "cpu"
    verbose: bool = False
    vectors: WordVectors = field(init=False, repr=False)

    @naming_missing_packages()
    def fit(self, sentences: Iterable[Sequence[str]]) -> Self:
        """Train on sentences, each a list of words."""
        check_limits(self)
        check_choices(self)
        device = choose_device(self.device)
        is_too_wide = self.window > LARGEST_GPU_WINDOW or self.negatives > MOST_GPU_NEGATIVES
        if device == "cuda" and self.objective != "softmax" and is_too_wide:
            limits = f"a window up to {LARGEST_GPU_WINDOW} and {MOST_GPU_NEGATIVES} negatives"
            raise InputError(f"a GPU takes {limits}: use the CPU")
        corpus = Corpus.build(sentences, self.min_count)
        rate = self.rate or _DEFAULT_RATES[self.objective]
        random = np.random.default_rng(self.seed)
        if self.objective == "softmax":
            from khichdi.vectors.softmax import train_softmax  # only this objective needs torch

            matrix = train_softmax(corpus, self, rate=rate, random=random, device=device)
        else:
            matrix = self._negative_sampling(corpus, rate, random, device)
        if not np.isfinite(matrix).all():
            raise InputError(f"training diverged at rate {rate}: lower the rate")
        self.vectors = WordVectors(corpus.vocabulary, matrix)
        return self

    def _negative_sampling(self, corpus: Corpus, rate: float, random: np.random.Generator, device: str) -> NDArray:
        keep = corpus.keep_chances(self.subsample)
        noise = corpus.counts ** float(self.noise_power)
        sampler = NegativeSampler(dim=self.dim, keep=keep, noise=noise, window=self.window, negatives=self.negatives)
        fill = _fill_xavier if self.start == "xavier" else _fill_normal
        generators = random.spawn(2) if self.threads > 1 else [random, random]
        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(fill, (sampler.inputs, sampler.outputs), generators))
        rates = list(pairwise(np.geomspace(rate, rate * _LAST_RATE_SHARE, self.epochs + 1)))
        gpu = device if device != "cpu" and sampler.runs_on(device) else None
        for epoch_rates in progress(rates, "skip-gram", shown=self.verbose):
            sampler.train(
                corpus.words, corpus.offsets, rates=epoch_rates, threads=self.threads, random=random, triton_on=gpu
            )
        return sampler.inputs


def _fill_xavier(matrix: NDArray[np.float32], random: np.random.Generator) -> None:
    bound = np.float32(np.sqrt(6 / sum(matrix.shape)))
    # In blocks that fit the cache, and with no second copy of a large matrix.
    for block in np.array_split(matrix, 1 + len(matrix) // 256):
        block[:] = random.random(block.shape, np.float32) * (2 * bound) - bound


def _fill_normal(matrix: NDArray[np.float32], random: np.random.Generator) -> None:
    matrix[:] = random.standard_normal(matrix.shape, np.float32)
