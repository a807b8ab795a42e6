"""Cutting rows into folds for cross-validation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from khichdi.settings import Settings
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.tokens import joined_words

FOLDS = 5


def same_text_groups(texts: Sequence[str], text_rules: int = LATEST_TEXT_RULES) -> NDArray[np.int64]:
    """For each text, the first row that has the same words."""
    first: dict[str, int] = {}
    keys = (words or text for words, text in zip(joined_words(texts, text_rules), texts, strict=True))
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)], np.int64)


def assign_folds(
    texts: Sequence[str], targets: NDArray[np.int64], settings: Settings, folds: int = FOLDS, groups: Sequence[str] = ()
) -> NDArray[np.int64]:
    """Each row's fold, with the labels in `targets`, (rows, tasks), spread evenly.

    Copies of a text share a fold, or they would inflate every held-out score. So do the rows of a group.
    """
    copies, random = same_text_groups(texts, settings.text_rules), np.random.default_rng(settings.seed)
    if any(groups):
        return _packed(_bundles(groups, copies, folds), targets, folds, random)
    firsts, numbers = np.unique(copies, return_inverse=True)
    shuffled = random.permutation(len(firsts))
    ordered = shuffled[np.lexsort(targets[firsts[shuffled]].T)]
    return (ordered.argsort() % folds)[numbers]


def _bundles(groups: Sequence[str], copies: NDArray[np.int64], folds: int) -> NDArray[np.int64]:
    """A number for each row, equal within a group, and for groups that share a text.

    A text such as "nice" can chain most groups into one. Then the groups alone count.
    """
    first: dict[str | int, int] = {}
    alone = np.array([first.setdefault(name or int(copies[row]), row) for row, name in enumerate(groups)])
    chained = connected(alone, copies)
    return chained if np.bincount(chained).max() <= max(np.bincount(alone).max(), len(alone) / folds) else alone


def connected(one: NDArray[np.int64], other: NDArray[np.int64]) -> NDArray[np.int64]:
    """Two groupings as one. In all three, each row has the number of its group's first row."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(one))
    links = coo_array((np.ones(2 * len(rows)), (np.tile(rows, 2), np.append(one, other))), (len(rows), len(rows)))
    components = connected_components(links, directed=False)[1]
    _, firsts = np.unique(components, return_index=True)
    return firsts[components]


def _packed(bundles: NDArray, targets: NDArray[np.int64], folds: int, random: np.random.Generator) -> NDArray[np.int64]:
    """The largest bundle first, each goes to the fold that has the smallest share of its labels so far."""
    _, kinds, totals = np.unique(targets, axis=0, return_inverse=True, return_counts=True)
    order = np.argsort(bundles, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(bundles[order])) + 1)
    shares, sizes, result = np.zeros((folds, len(totals))), np.zeros(folds), np.empty(len(bundles), np.int64)
    for rows in sorted((members[at] for at in random.permutation(len(members))), key=len, reverse=True):
        own = kinds[rows]
        result[rows] = fold = np.lexsort([sizes, shares[:, own] @ (1 / totals[own])])[0]
        np.add.at(shares[fold], own, 1 / totals[own])
        sizes[fold] += len(rows)
    return result.max() - result  # a backbone holds out fold 0, which must not be the largest group
