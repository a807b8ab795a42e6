"""A model's scorers, by kind, and their scores side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import in_batches
from khichdi.model.scorers import SCORERS, Scorer


class Ensemble(dict[str, Any]):
    """Always in the registry's order, however it was built or saved."""

    def __init__(self, scorers: Mapping[str, Scorer]) -> None:
        super().__init__({kind: scorers[kind] for kind in SCORERS if kind in scorers})

    @property
    def quickest(self) -> Scorer:
        return next(iter(self.values()))

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, scorers, classes of all tasks)"""
        batches = list(in_batches(texts, len)) or [[]]
        return np.concatenate([self.stack({kind: self[kind].scores(batch) for kind in self}) for batch in batches])

    def stack(self, scores: Mapping[str, NDArray]) -> NDArray[np.float32]:
        """From each kind's (texts, classes of all tasks)."""
        return np.stack([scores[kind] for kind in self], axis=1)
