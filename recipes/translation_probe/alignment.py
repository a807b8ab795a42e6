"""Rotating one language's word vectors onto another's, with no dictionary."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from recipes.common.vectors import unit

_NEIGHBOURS = 10
_PAIRS_BY_ROUND = 1000, 1200, 1500, 1800


def self_learn(
    vectors: NDArray, others: NDArray, start: NDArray, judge: Callable[[NDArray], NDArray]
) -> NDArray[np.float32]:
    """(words, other words): how near each pair lies once the two spaces are aligned, in standard deviations.

    The first pairs to align on are the best by `start`, of that shape. Later rounds take the best by
    `judge`, which is given the last round's result.
    """
    scores = start
    for count in _PAIRS_BY_ROUND:
        cosines = aligned_cosines(vectors, others, *mutual_best(scores, count))
        nearness = csls(cosines / (cosines.std() or 1))
        scores = judge(nearness)
    return nearness


def aligned_cosines(vectors: NDArray, others: NDArray, rows: NDArray, other_rows: NDArray) -> NDArray[np.float32]:
    """Procrustes on these pairs. A direction then counts by how well the pairs agree on it (Artetxe et al. 2018)."""
    left, agreement, right = np.linalg.svd(vectors[rows].T @ others[other_rows], full_matrices=False)
    return unit(vectors @ left * np.sqrt(agreement)) @ unit(others @ right.T * np.sqrt(agreement)).T


def csls(similarities: NDArray) -> NDArray:
    """Subtracts each word's mean similarity to its nearest, so no word is nearest to all (Conneau et al. 2018)."""

    def crowding(rows: NDArray) -> NDArray:
        nearest = min(_NEIGHBOURS, rows.shape[1])
        return np.partition(rows, -nearest)[:, -nearest:].mean(1)

    return similarities - (crowding(similarities)[:, None] + crowding(similarities.T)) / 2


def mutual_best(scores: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """The rows and columns of the highest pairs that are each other's best."""
    columns = scores.argmax(1)
    rows = np.flatnonzero(scores.argmax(0)[columns] == np.arange(len(scores)))
    rows = rows[np.argsort(-scores[rows, columns[rows]], kind="stable")[:count]]
    return rows, columns[rows]


def centred(vectors: NDArray) -> NDArray:
    """With their mean direction taken away, and scaled to length 1."""
    return unit(unit(vectors) - unit(vectors).mean(0))
