"""What every trainer takes and gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.fit.data import TrainingData
from khichdi.fit.run import Run
from khichdi.model.scorer import Scorer
from khichdi.settings import Settings


class HeldOut(NamedTuple):
    """Rows that calibrate and are scored, as no scorer trained on a row before it scored it."""

    examples: Examples
    name: str  # what kind of rows these are, such as "cross-validated"
    folds: NDArray[np.int64]  # (rows,)


class Trained(NamedTuple):
    scorer: Scorer
    held_out: HeldOut
    scores: NDArray[np.float32]  # (held-out rows, classes of all heads)
    history: Sequence[dict[str, float]] = ()  # each epoch's loss and scores, if they were watched


Trainer = Callable[[TrainingData, Settings, Run], Trained]


def cross_validated(data: TrainingData) -> HeldOut:
    return HeldOut(data.examples, "cross-validated", data.folds)
