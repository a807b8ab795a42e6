"""The one registry of scorers: the parts of a model that turn texts into a raw score for each class."""

from collections.abc import Iterable, Sequence
from pkgutil import resolve_name
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from khichdi.settings import DeviceName
from khichdi.storage.restoring import Arrays, Stored, of_kind, restored

# The quickest first. Each is imported on first use, so that a linear model never imports torch.
SCORERS = {
    "ngrams": "khichdi.linear.scorer:NgramScorer",
    "transfer": "khichdi.model.transfer_scorer:TransferScorer",
    "networks": "khichdi.model.network_scorer:NetworkScorer",
}


class Scorer(Protocol):
    """Its class also has `restore(arrays, **description)`, the reverse of `stored`."""

    @property
    def text_rules(self) -> int: ...

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, classes of all tasks)"""

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        """For each token, whether training saw the token or most of its parts."""

    def to(self, device: DeviceName) -> None:
        """Move its networks, if it has any."""

    def stored(self) -> Stored: ...


def restore_scorer(kind: str, description: dict[str, Any], arrays: Arrays) -> Scorer:
    return restored(resolve_name(of_kind(SCORERS, kind)).restore, description, arrays)
