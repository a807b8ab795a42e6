"""The scorer of the linear model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.model import NgramModel
from khichdi.model.scorer import Scorer
from khichdi.storage.restoring import Arrays, Stored
from khichdi.text.words import Words


@dataclass(frozen=True)
class NgramScorer(Scorer):
    kind = "ngrams"
    is_linear = True

    ngrams: NgramModel

    @property
    def text_rules(self) -> int:
        return self.ngrams.text_rules

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self.ngrams.scores(texts)

    def knows(self, words: Sequence[str]) -> NDArray[np.bool_]:
        return self.ngrams.knows(words)

    def texts_sounding_like(self, words: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return self.ngrams.texts_sounding_like(Words.of(words))

    def stored(self) -> Stored:
        return self.ngrams.stored()

    @classmethod
    def restore(cls, arrays: Arrays, **description: Any) -> Self:
        return cls(NgramModel.restore(arrays, **description))
