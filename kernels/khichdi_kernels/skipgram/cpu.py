"""Skip-gram with negative sampling, in Numba.

All the context words of one window share its negatives (Ji et al. 2016), so a window is three
small matrix products over rows that stay in the first-level cache. The next window's rows are
drawn early, and fetched from memory a little at every step of this one: a core stalls if it
asks for many lines at once. Threads update the matrices without locks.

With wide rows, memory is still the limit. So there each negative that is drawn serves twice: the second time is far
enough on to meet other words, and soon enough for its row to be in the second-level cache.
"""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels import simd
from khichdi_kernels.compiling import compiled, helper
from khichdi_kernels.memory import CACHE_LINE
from khichdi_kernels.rows import prefetch_row
from khichdi_kernels.simd import LANES, load, splat, store

_FLOATS_PER_LINE = CACHE_LINE // 4
_CHUNK = 2 * LANES  # of a row, which is updated or fetched at once
_WIDE = 256  # not less: a classifier finds its checkpoints by a hash of its narrower vectors
_LAG = 32  # windows between the two uses of a negative
_BLOCK = 4  # rows whose sums are held in registers together


def train_sentences(matrices: tuple, sampling: tuple, words: NDArray, offsets: NDArray, rate: float, seed: int) -> None:
    """One pass over the sentences that `offsets` marks in `words`. See `NegativeSampler.train`."""
    _, _, window, negatives = sampling
    width = matrices[0].shape[1]
    state = np.array([seed], np.uint64)
    kept = np.empty(np.diff(offsets).max(), np.int32)
    contexts = np.empty(2 * window, np.int32)
    targets, upcoming = np.zeros((2, 1 + negatives), np.int32)
    earlier = np.zeros((_LAG, len(targets) if width >= _WIDE else 0), np.int32)
    steps = np.zeros(simd.whole_vectors(2 * window * len(targets)), np.float32)
    room = steps, np.empty((2 * window, width), np.float32)
    slide_window(matrices, sampling, words, offsets, rate, state, kept, contexts, targets, upcoming, earlier, room)


@compiled(nogil=True, _nrt=False, error_model="numpy")
def slide_window(
    matrices: tuple, sampling: tuple, words: NDArray, offsets: NDArray, rate: float, state: NDArray,
    kept: NDArray, contexts: NDArray, targets: NDArray, upcoming: NDArray, earlier: NDArray, room: tuple,
) -> None:  # fmt: skip
    """In the working arrays that are given, from `state` on."""
    (inputs, outputs), (keep, noise, window, _) = matrices, sampling
    windows = 0
    for lag in range(_LAG):
        _draw_negatives(earlier[lag], noise, state, upcoming[:0])
    _draw_negatives(upcoming, noise, state, upcoming[:0])
    for sentence in range(len(offsets) - 1):
        length = 0
        for word in words[offsets[sentence] : offsets[sentence + 1]]:
            kept[length] = word
            length += _uniform(state) < keep[word]
        for centre in range(length if length > 1 else 0):
            targets, upcoming = upcoming, targets
            targets[0] = kept[centre]
            _draw_negatives(upcoming, noise, state, earlier[windows % _LAG])
            windows += 1
            upcoming[0] = kept[min(centre + 1, length - 1)]
            prefetch_row(inputs, words[min(offsets[sentence] + centre + window + 1, len(words) - 1)])
            reach = 1 + int(_uniform(state) * window)
            count = 0
            for at in range(max(0, centre - reach), min(length, centre + reach + 1)):
                if at != centre:
                    contexts[count] = kept[at]
                    count += 1
            train_window(inputs, outputs, contexts[:count], targets, upcoming, rate, room)


@compiled(_nrt=False, error_model="numpy")
def train_window(
    inputs: NDArray, outputs: NDArray, contexts: NDArray, targets: NDArray, upcoming: NDArray, rate: float, room: tuple
) -> None:
    """One gradient step: each context word should predict `targets[0]`, and none of the others.

    room: two arrays to work in, a flat one for (contexts, targets) and one of (contexts, width).
    """
    width, (steps, scratch), fetched = inputs.shape[1], room, (0, 0)
    for c, word in enumerate(contexts):
        for at in range(0, width, LANES):
            store(scratch, c * width + at, load(inputs, word * width + at))
        for first in range(0, len(targets), _BLOCK):
            fetched = _fetch(outputs, upcoming, fetched)
            _score(scratch, c, outputs, targets, first, steps)
    for at in range(0, len(contexts) * len(targets), LANES):
        odds_against = simd.exp(splat(0.0) - simd.maximum(splat(-20.0), load(steps, at)))
        store(steps, at, splat(-rate) / (splat(1.0) + odds_against))
    for c in range(len(contexts)):
        steps[c * len(targets)] += rate
    for t in range(1, len(targets)):
        if targets[t] == targets[0]:
            for c in range(len(contexts)):
                steps[c * len(targets) + t] = 0
    for c, word in enumerate(contexts):
        for at in range(0, width, _CHUNK):
            fetched = _fetch(outputs, upcoming, fetched)
            low, high = load(inputs, word * width + at), load(inputs, word * width + at + LANES)
            for t, target in enumerate(targets):
                step = splat(steps[c * len(targets) + t])
                low += step * load(outputs, target * width + at)
                high += step * load(outputs, target * width + at + LANES)
            store(inputs, word * width + at, low)
            store(inputs, word * width + at + LANES, high)
    for t, target in enumerate(targets):
        for at in range(0, width, _CHUNK):
            if fetched[0] <= t:
                fetched = _fetch(outputs, upcoming, fetched)
            low, high = load(outputs, target * width + at), load(outputs, target * width + at + LANES)
            for c in range(len(contexts)):
                step = splat(steps[c * len(targets) + t])
                low += step * load(scratch, c * width + at)
                high += step * load(scratch, c * width + at + LANES)
            store(outputs, target * width + at, low)
            store(outputs, target * width + at + LANES, high)


@helper
def _fetch(outputs: NDArray, upcoming: NDArray, fetched: tuple[int, int]) -> tuple[int, int]:
    """Ask for the next chunk of the upcoming rows. `fetched` is so many rows and columns, and so is the result."""
    (row, at), width = fetched, outputs.shape[1]
    if row == len(upcoming):
        return fetched
    for line in range(0, _CHUNK, _FLOATS_PER_LINE):
        simd.prefetch(outputs, upcoming[row] * width + at + line)
    return (row, at + _CHUNK) if at + _CHUNK < width else (row + 1, 0)


@helper
def _score(rows: NDArray, row: int, outputs: NDArray, targets: NDArray, first: int, scores: NDArray) -> None:
    """Write one row's dot products with the output vectors of a block of targets."""
    width, last = rows.shape[1], len(targets) - 1
    a, b, c, d = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
    sum_a = sum_b = sum_c = sum_d = splat(0.0)
    for at in range(0, width, LANES):
        part = load(rows, row * width + at)
        sum_a += part * load(outputs, targets[a] * width + at)
        sum_b += part * load(outputs, targets[b] * width + at)
        sum_c += part * load(outputs, targets[c] * width + at)
        sum_d += part * load(outputs, targets[d] * width + at)
    base = row * len(targets)
    scores[base + a], scores[base + b] = simd.total(sum_a), simd.total(sum_b)
    scores[base + c], scores[base + d] = simd.total(sum_c), simd.total(sum_d)


@helper
def _draw_negatives(targets: NDArray, noise: NDArray, state: NDArray, earlier: NDArray) -> None:
    """Fill all but the first place, by Walker's alias method: one table row per draw.

    Unless `earlier` is empty, every second place is filled from it, and it keeps the new draws in return.
    """
    for at in range(1, len(targets)):
        if len(earlier) and at % 2 == 0:
            targets[at], earlier[at] = earlier[at], targets[at - 1]
            continue
        place = _uniform(state) * len(noise)
        word = int(place)
        share, alias = noise[word].share, noise[word].alias
        targets[at] = alias + (word - alias) * (place - word < share)  # a branch would be mispredicted, and wait


@helper
def _uniform(state: NDArray) -> float:
    """The next number in [0, 1) from the SplitMix64 generator."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53
