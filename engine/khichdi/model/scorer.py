"""Scorers, the parts of a model that turn texts into a raw score for each class, and their one registry."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.settings import DeviceName
from khichdi.storage.restoring import Arrays, Stored, restored

# The quickest first. Each is imported on first use, so that a linear model never imports torch.
SCORERS = {
    "ngrams": "khichdi.model.scorers.ngrams:NgramScorer",
    "transfer": "khichdi.model.scorers.transfer:TransferScorer",
    "networks": "khichdi.model.scorers.networks:NetworkScorer",
    "meaning": "khichdi.model.scorers.meaning:MeaningScorer",
}


class Scorer(ABC):
    """Its class also has `restore(arrays, **description)`, the reverse of `stored`."""

    kind: ClassVar[str]  # its name in the registry, and in a model folder
    needs_torch: ClassVar[bool] = False
    is_linear: ClassVar[bool] = False  # if so, it is safe in a forked process, and quick enough for an event loop
    gives_logits: ClassVar[bool] = False  # if so, calibration only adjusts them, which takes few rows

    @property
    @abstractmethod
    def text_rules(self) -> int: ...

    @abstractmethod
    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, classes of all heads)"""

    @abstractmethod
    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        """For each token, whether training saw the token or most of its parts."""

    @abstractmethod
    def stored(self) -> Stored: ...

    def rough_scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A slow scorer's quick guess at its scores, which is good for ranking texts."""
        return self.scores(texts)

    @property
    def words(self) -> Sequence[str]:
        """Those that it keeps as written, the most frequent first."""
        return ()

    @property
    def tagger(self) -> Any:
        """The one whose tags it reads, or None."""
        return None

    @property
    def source(self) -> Any:
        """The model that its training started from, or None."""
        return None

    def texts_sounding_like(self, words: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each word, about how many training texts held one of its sound, and their share. Zero if unknown."""
        return np.zeros(len(words)), np.zeros(len(words))

    def concealed(self) -> Self:
        """A copy to save inside another model, without the rare words that an older release spelled out."""
        return self

    def to(self, device: DeviceName) -> None:  # noqa: B027
        """Move its networks, if it has any."""


def restore_scorer(kind: str, description: dict[str, Any], arrays: Arrays) -> Scorer:
    return restored(resolve_name(SCORERS[kind]).restore, description, arrays)
