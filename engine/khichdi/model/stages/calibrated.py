"""The innermost stage."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from khichdi.data.tasks import TaskHead
from khichdi.model.calibration import Calibration
from khichdi.model.decisions import Decision
from khichdi.model.ensemble import Ensemble, restore_ensemble
from khichdi.model.readout import Readout
from khichdi.model.stages.stage import Belief
from khichdi.storage.restoring import Arrays, Stored, nested, restored, under
from khichdi.text.words import Batch


@dataclass(frozen=True)
class Calibrated:
    """Turns an ensemble's raw scores into each head's logits."""

    ensemble: Ensemble
    readouts: Sequence[Readout]  # one for each head

    def beliefs(self, batch: Batch) -> list[Belief]:
        scores = self.ensemble.scores(batch)
        return [Belief(calibration.logits(scores), decision) for calibration, decision in self.readouts]

    def stored(self) -> Stored:
        description, arrays = self.ensemble.stored()
        kinds = self.ensemble.kinds
        for at, (calibration, decision) in enumerate(self.readouts):
            weights_by_kind = dict(zip(kinds, np.split(calibration.weights, len(kinds)), strict=True))
            arrays |= nested(f"calibration{at}", weights_by_kind | {"bias": calibration.bias})
            arrays |= nested(f"decision{at}", asdict(decision))
        return description, arrays

    @classmethod
    def restore(cls, arrays: Arrays, heads: Sequence[TaskHead], /, **description: Any) -> Self:
        ensemble = restored(restore_ensemble, description, arrays, len(heads))
        columns = len(ensemble.scorers) * sum(len(head.labels) for head in heads)
        readouts = []
        for at, head in enumerate(heads):
            parts = under(f"calibration{at}", arrays)
            weights = np.vstack([parts[kind] for kind in ensemble.kinds])
            if weights.shape != (columns, len(head.labels)):
                raise ValueError("the tasks do not fit their calibrations")
            decision = restored(Decision, under(f"decision{at}", arrays))
            readouts.append(Readout(Calibration(weights, parts["bias"]), decision))
        return cls(ensemble, readouts)
