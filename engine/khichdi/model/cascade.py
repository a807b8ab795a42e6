"""Sparing the networks the texts that the linear scorer is sure of, where they seldom change the answer.

For such a text a straight line from the linear scores stands in for theirs, so one calibration serves all texts.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.model.calibration import Calibration
from khichdi.model.decisions import Decision
from khichdi.model.readout import Readout
from khichdi.storage.restoring import Arrays, Stored, nested, restored, under

ASKED_SHARE = 0.25
# The networks' say fades over this part of the margins below the limit. At a sharp edge, a last bit of rounding or
# one word left out for a reason would make the probabilities jump. Saved models answer by it, so it must never change.
_FADE = 0.25
_FEWEST_CLOSE_CALLS = 20


@dataclass(frozen=True)
class Cascade:
    readouts: Sequence[Readout]  # for the linear scores alone
    line: NDArray[np.float32]  # (2, classes of all tasks): slopes and intercepts
    limit: float  # the networks are asked about a text whose margin is under this

    @classmethod
    def fit(cls, readouts: Sequence[Readout], linear: NDArray, networks: NDArray) -> Self:
        """From held-out scores, (rows, classes of all tasks)."""
        slopes = ((linear - linear.mean(0)) * networks).mean(0) / np.maximum(linear.var(0), 1e-6)
        line = np.array([slopes, networks.mean(0) - slopes * linear.mean(0)], np.float32)
        return cls(readouts, line, max(float(np.quantile(_margins(readouts, linear), ASKED_SHARE)), 1e-3))

    def says(self, linear: NDArray) -> NDArray[np.float32]:
        """(texts,): how much the networks' own scores count, from 0 to 1."""
        return ((1 - _margins(self.readouts, linear) / self.limit) / _FADE).clip(0, 1)

    def blended(self, linear: NDArray, says: NDArray, asked: NDArray, answers: NDArray) -> NDArray[np.float32]:
        """What counts as the networks' scores of all texts, given their `answers` for the `asked` ones."""
        scores = linear * self.line[0] + self.line[1]
        scores[asked] += says[asked, None] * (answers - scores[asked])
        return scores

    def for_calibration(self, linear: NDArray, networks: NDArray) -> NDArray[np.float32]:
        """The blend of held-out scores. With few close calls, all the networks' scores count in full.

        From the line alone, weak networks look free of noise, and would get a weight that makes a guess look sure.
        """
        says = self.says(linear)
        return (
            networks if says.sum() < _FEWEST_CLOSE_CALLS else self.blended(linear, says, np.arange(len(says)), networks)
        )

    def stored(self) -> Stored:
        arrays = {"line": self.line}
        for at, (calibration, decision) in enumerate(self.readouts):
            arrays |= nested(f"calibration{at}", asdict(calibration)) | nested(f"decision{at}", asdict(decision))
        return {"limit": self.limit}, arrays

    @classmethod
    def restore(cls, arrays: Arrays, heads: int, /, *, limit: float) -> Self:
        def readout(head: int) -> Readout:
            calibration = restored(Calibration, under(f"calibration{head}", arrays))
            return Readout(calibration, restored(Decision, under(f"decision{head}", arrays)))

        if not limit > 0:
            raise ValueError("the cascade's limit is not above zero")
        return cls(list(map(readout, range(heads))), arrays["line"], limit)


def _margins(readouts: Sequence[Readout], linear: NDArray) -> NDArray[np.float32]:
    """(texts,): by how much the best class wins, in the task where that is least.

    It is relative to what is at stake, or a rare label, whose threshold is near zero, would be a close call everywhere.
    """
    margins = []
    for calibration, decision in readouts:
        probabilities = calibration.probabilities(linear)
        gains = np.sort(decision.gains_of(probabilities))
        margins.append((gains[:, -1] - gains[:, -2]) / np.maximum(probabilities @ decision.gains, 1e-9))
    return np.min(margins, axis=0)
