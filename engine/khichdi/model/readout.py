"""From an ensemble's raw scores to one head's answer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.model.calibration import Calibration
from khichdi.model.decisions import Decision


class Readout(NamedTuple):
    calibration: Calibration
    decision: Decision

    def classes(self, scores: NDArray) -> NDArray[np.int64]:
        """scores: (rows, scorers, classes of all heads)."""
        return self.decision(self.calibration.probabilities(scores))
