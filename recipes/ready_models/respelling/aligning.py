"""Which piece of a native word each Latin letter stands for, by expectation maximisation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from khichdi.tagging.respelling.alphabet import LONGEST_PIECE, places_of
from khichdi.tagging.respelling.letters import letter_numbers, may_be_silent
from khichdi_kernels.compiling import compiled, helper
from recipes.ready_models.respelling.sources import Pair

_ROUNDS = 8
_BUCKETS = 65_521
_PRIORS = (0.5, 1.0, 0.4, 0.05, 0.005)  # by a piece's length
_LEAST_LOG_CHANCE = -2.8  # a letter's mean, in a pair that is a spelling and not a translation


def aligned(pairs: Sequence[Pair]) -> list[list[bytes] | None]:
    """For each pair, its letters' pieces; or None if the two words do not sound alike."""
    letters = [letter_numbers([pair.latin]) for pair in pairs]
    natives = [np.frombuffer(places_of(pair.native), np.uint8) for pair in pairs]
    chances = np.ones((26, _BUCKETS))
    for _ in range(_ROUNDS):
        counts = np.full_like(chances, 1e-6)
        for latin, native in zip(letters, natives, strict=True):
            _count_pieces(latin, native, chances, counts)
        chances = counts / counts.sum(1, keepdims=True)
    alignments: list[list[bytes] | None] = []
    for pair, latin, native in zip(pairs, letters, natives, strict=True):
        cuts, chance = _best_cuts(latin, native, chances)
        is_sounded = (np.diff(cuts) > 0) | may_be_silent([pair.latin])
        is_alike = is_sounded.all() and chance > np.exp(_LEAST_LOG_CHANCE * len(latin))
        alignments.append([native[cuts[at] : cuts[at + 1]].tobytes() for at in range(len(latin))] if is_alike else None)
    return alignments


@helper
def _bucket(native: NDArray, start: int, end: int) -> int:
    number = 0
    for at in range(start, end):
        number = number * 128 + native[at]
    return number % _BUCKETS


@helper
def _chance(chances: NDArray, letter: int, native: NDArray, start: int, end: int) -> float:
    return chances[letter, _bucket(native, start, end)] * _PRIORS[end - start]


@compiled()
def _count_pieces(latin: NDArray, native: NDArray, chances: NDArray, counts: NDArray) -> None:
    """Forward-backward."""
    forward, backward = np.zeros((len(latin) + 1, len(native) + 1)), np.zeros((len(latin) + 1, len(native) + 1))
    forward[0, 0] = backward[-1, -1] = 1
    for at, letter in enumerate(latin):
        for end in range(len(native) + 1):
            for start in range(max(end - LONGEST_PIECE, 0), end + 1):
                forward[at + 1, end] += forward[at, start] * _chance(chances, letter, native, start, end)
    if forward[-1, -1] == 0:
        return
    for at in range(len(latin) - 1, -1, -1):
        for end in range(len(native) + 1):
            for start in range(max(end - LONGEST_PIECE, 0), end + 1):
                onward = _chance(chances, latin[at], native, start, end) * backward[at + 1, end]
                backward[at, start] += onward
                counts[latin[at], _bucket(native, start, end)] += forward[at, start] * onward / forward[-1, -1]


@compiled()
def _best_cuts(latin: NDArray, native: NDArray, chances: NDArray) -> tuple[NDArray, float]:
    """Viterbi: where each letter's piece starts and the last one ends, and the chance of that."""
    best = np.zeros((len(latin) + 1, len(native) + 1))
    starts = np.zeros(best.shape, np.int64)
    best[0, 0] = 1
    for at, letter in enumerate(latin):
        for end in range(len(native) + 1):
            for start in range(max(end - LONGEST_PIECE, 0), end + 1):
                chance = best[at, start] * _chance(chances, letter, native, start, end)
                if chance > best[at + 1, end]:
                    best[at + 1, end], starts[at + 1, end] = chance, start
    cuts = np.full(len(latin) + 1, len(native))
    for at in range(len(latin), 0, -1):
        cuts[at - 1] = starts[at, cuts[at]]
    return cuts, best[-1, -1]
