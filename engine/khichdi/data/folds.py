"""Cutting rows into folds for cross-validation.

A saved checkpoint goes on only with the folds that it began with, so these must never change. That rules out
scikit-learn's `StratifiedGroupKFold`, which also takes only one column of labels.
"""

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
    """Each row's fold, with the labels in `targets`, (rows, heads), spread evenly.

    Copies of a text share a fold, or they would inflate every held-out score. So do the rows of a group.
    """
    copies = same_text_groups(texts, settings.text_rules)
    random = np.random.default_rng(settings.seed)
    if any(groups):
        return _packed(_bundles(groups, copies, folds), targets, folds, random)
    first_rows, text_of_row = np.unique(copies, return_inverse=True)
    shuffled = random.permutation(len(first_rows))
    by_label = shuffled[np.lexsort(targets[first_rows[shuffled]].T)]
    return (by_label.argsort() % folds)[text_of_row]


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
    shuffled = [members[at] for at in random.permutation(len(members))]
    shares = np.zeros((folds, len(totals)))
    sizes = np.zeros(folds)
    result = np.empty(len(bundles), np.int64)
    for rows in sorted(shuffled, key=len, reverse=True):
        labels = kinds[rows]
        added_shares = 1 / totals[labels]
        fold = np.lexsort([sizes, shares[:, labels] @ added_shares])[0]
        result[rows] = fold
        np.add.at(shares[fold], labels, added_shares)
        sizes[fold] += len(rows)
    return result.max() - result  # a backbone holds out fold 0, which must not be the largest group
