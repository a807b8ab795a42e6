"""What every stage takes and gives."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import batches_of
from khichdi.model.decisions import Decision
from khichdi.storage.restoring import Stored
from khichdi.text.words import Batch


class Belief(NamedTuple):
    """What one head makes of some texts."""

    logits: NDArray[np.float32]  # (texts, classes)
    decision: Decision  # how to choose a class from them

    def with_rows(self, rows: NDArray[np.int64], other: Self) -> "Belief":
        """With these rows as `other`, which has only them, believes."""
        logits = self.logits.copy()
        logits[rows] = other.logits
        return Belief(logits, self.decision.with_rows(rows, other.decision, texts=len(logits)))


class Stage(Protocol):
    def beliefs(self, batch: Batch) -> list[Belief]:
        """One for each head."""

    def stored(self) -> Stored:
        """Together with the stages that it wraps."""


def logits_of(stage: Stage, texts: Sequence[str]) -> list[NDArray[np.float32]]:
    """For each head, (texts, classes). There may be any number of texts."""
    by_batch = [stage.beliefs(batch) for batch in batches_of(texts)]
    return [np.concatenate([belief.logits for belief in beliefs]) for beliefs in zip(*by_batch, strict=True)]
