"""Compiling the default preset's kernels on a second core, while the first compiles those that read text.

The other process only fills the cache. Whichever process compiles a kernel, its code is the same, and so is the model.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from khichdi_kernels.simd import LANES
from khichdi_kernels.skipgram import NegativeSampler
from khichdi_kernels.skipgram.cpu import slide_window


@contextmanager
def compiling_beside() -> Iterator[None]:
    """Skip-gram's kernel stands for all: to ask about the others would first take the seconds that torch needs."""
    if slide_window.was_compiled:
        yield
        return
    silent = subprocess.DEVNULL  # if it fails, this process compiles the kernels itself and shows why
    with subprocess.Popen([sys.executable, "-Pm", __name__], stdin=silent, stdout=silent, stderr=silent) as other:
        try:
            yield
        finally:
            other.kill()


def rehearse() -> None:
    """Run each kernel once. Training starts with the word vectors, so the two processes seldom compile the same one."""
    _train_a_network()
    _train_word_vectors()


def _train_a_network() -> None:
    import torch

    from khichdi_kernels.bags import sum_bags
    from khichdi_kernels.layer import transformer_layer
    from khichdi_kernels.lazy_adam import lazy_adam_step
    from khichdi_kernels.losses import binary_cross_entropy, cross_entropy
    from khichdi_kernels.max_pool import max_pool

    torch.set_num_threads(1)
    table = torch.ones(2, LANES, requires_grad=True)
    pieces, offsets = torch.tensor([0, 1]), torch.tensor([0, 2])
    project = [torch.ones(3 * LANES, LANES), torch.ones(3 * LANES)]
    square = [torch.ones(LANES, LANES), torch.ones(LANES)]
    norm = [torch.ones(LANES), torch.ones(LANES)]
    weights = [*project, *square, *norm, *square, *square, *norm]
    transformer_layer(table, weights, offsets, heads=1, dropout=0.1, epsilon=0.1).sum().backward()
    cross_entropy(table, pieces)
    binary_cross_entropy(table, table)
    lazy_adam_step(table, table.detach().to_sparse(1), torch.zeros(2, 2, LANES), step=1, rate=0.1, epsilon=0.1)
    sum_bags(table, pieces, offsets, words=1, gain=1.0).sum().backward()
    max_pool(table, offsets).sum().backward()


def _train_word_vectors() -> None:
    sampler = NegativeSampler(dim=LANES, keep=np.ones(2), noise=np.ones(2), window=1, negatives=1)
    words, offsets = np.array([0, 1], np.int32), np.array([0, 2], np.int64)
    sampler.train(words, offsets, rates=(0.1, 0.1), threads=1, random=np.random.default_rng(0))


def end_with(parent: int) -> None:
    """A parent that is killed has no chance to stop this process."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=end_with, args=[os.getppid()], daemon=True).start()
    rehearse()
