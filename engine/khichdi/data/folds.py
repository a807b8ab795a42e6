"""Cutting rows into folds for cross-validation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from khichdi.settings import Settings
from khichdi.text import LATEST_RULES
from khichdi.text.tokens import tokenize_all

FOLDS = 5


def same_text_groups(texts: Sequence[str], rules: int = LATEST_RULES) -> NDArray[np.int64]:
    """For each text, the first row that has the same words."""
    first: dict[str, int] = {}
    keys = (" ".join(words) or text for words, text in zip(tokenize_all(texts, rules=rules), texts, strict=True))
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)], np.int64)


def assign_folds(
    texts: Sequence[str], targets: NDArray[np.int64], settings: Settings, folds: int = FOLDS
) -> NDArray[np.int64]:
    """Each row's fold, with the labels in `targets`, (rows, tasks), spread evenly.

    Copies of a text share a fold, or they would inflate every held-out score.
    """
    firsts, groups = np.unique(same_text_groups(texts, settings.text_rules), return_inverse=True)
    shuffled = np.random.default_rng(settings.seed).permutation(len(firsts))
    ordered = shuffled[np.lexsort(targets[firsts[shuffled]].T)]
    return (ordered.argsort() % folds)[groups]
