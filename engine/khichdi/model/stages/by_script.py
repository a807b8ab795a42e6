"""In a script that training lacked, nearly all that an ensemble relies on is missing, and its calibration is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.tasks import TaskHead
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.stage import Belief, Stage
from khichdi.storage.restoring import Arrays, Stored, nested, restored
from khichdi.text.scripts import is_outside
from khichdi.text.words import Batch


@dataclass(frozen=True)
class ByScript:
    """Sends texts in a script that training lacked to a model of sounds."""

    inner: Stage
    spoken: Calibrated
    scripts: Sequence[str]  # those that `inner` reads

    def beliefs(self, batch: Batch) -> list[Belief]:
        beliefs = self.inner.beliefs(batch)
        rows = foreign_rows(batch, self.scripts)
        if not len(rows):
            return beliefs
        by_sound = self.spoken.beliefs(batch.some(rows))
        return [written.with_rows(rows, spoken) for written, spoken in zip(beliefs, by_sound, strict=True)]

    def stored(self) -> Stored:
        description, arrays = self.inner.stored()
        spoken, spoken_arrays = self.spoken.stored()
        description["by_sound"] = {"scripts": list(self.scripts), **spoken}
        return description, arrays | nested("by_sound", spoken_arrays)

    @classmethod
    def restore(cls, inner: Stage, arrays: Arrays, heads: Sequence[TaskHead], description: Any) -> Self:
        spoken = dict(description)
        scripts = spoken.pop("scripts")
        return cls(inner, restored(Calibrated.restore, spoken, arrays, heads), scripts)


def foreign_rows(batch: Batch, scripts: Sequence[str]) -> NDArray[np.int64]:
    is_foreign = is_outside(batch, scripts)
    if batch.is_needed is not None:
        is_foreign = is_foreign & batch.is_needed
    return is_foreign.nonzero()[0]
