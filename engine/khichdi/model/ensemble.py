"""A model's scorers, by kind, and their scores side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import batches_of
from khichdi.model.cascade import Cascade
from khichdi.model.scorers import SCORERS, Scorer


class Ensemble(dict[str, Any]):
    """Always in the registry's order, however it was built or saved."""

    def __init__(self, scorers: Mapping[str, Scorer], cascade: Cascade | None = None) -> None:
        """With no cascade, every scorer scores every text."""
        super().__init__({kind: scorers[kind] for kind in SCORERS if kind in scorers})
        if cascade and list(self) != ["ngrams", "networks"]:
            raise ValueError("a cascade needs a linear scorer and networks")
        self.cascade = cascade

    @property
    def quickest(self) -> Scorer:
        return next(iter(self.values()))

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, scorers, classes of all tasks)"""
        return np.concatenate([np.stack(self._of_each(batch), axis=1) for batch in batches_of(texts)])

    def _of_each(self, texts: Sequence[str]) -> list[NDArray]:
        if not self.cascade:
            return [scorer.scores(texts) for scorer in self.values()]
        linear = self["ngrams"].scores(texts)
        asked = np.flatnonzero(says := self.cascade.says(linear))
        answers = self["networks"].scores([texts[at] for at in asked.tolist()]) if len(asked) else linear[:0]
        return [linear, self.cascade.blended(linear, says, asked, answers)]
