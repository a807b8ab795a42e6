"""Fitting a task's calibration and decision on held-out scores, and scoring them fairly."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import NO_LABEL, Examples
from khichdi.evaluation.scorecard import Scorecard
from khichdi.model.calibration import Calibration
from khichdi.model.decisions import Decision
from khichdi.model.model import Output
from khichdi.settings import Settings

_MOST_CALIBRATION_ROWS = 50_000
_LOGIT_SPREAD = 0.5


class HeldOut(NamedTuple):
    """Rows, with scores from scorers that did not train on them."""

    examples: Examples
    scores: NDArray[np.float32]  # (rows, scorers, classes of all tasks)
    name: str  # what kind of rows these are
    folds: NDArray[np.int64] = np.empty(0, np.int64)

    def known(self, task: int, classes: int) -> NDArray[np.int64]:
        """The rows whose label training had."""
        return np.flatnonzero(np.isin(self.examples.targets[:, task], range(classes)))


def fit_output(
    training: Examples, at: int, held_out: HeldOut, dev: HeldOut | None, settings: Settings
) -> tuple[Output, Scorecard | None]:
    """A task's output, and its scores on rows that neither the scorers nor the calibration had seen."""
    task, own, (examples, scores, name, folds) = training.tasks[at], training.columns_of(at), held_out
    labelled = np.random.default_rng(settings.seed).permutation(held_out.known(at, len(task.labels)))
    plain = Calibration.plain(scores.shape[2], own)

    def calibrate(rows: NDArray[np.int64]) -> Calibration:
        rows = (rows if len(rows) else labelled)[:_MOST_CALIBRATION_ROWS]
        if settings.backbone or settings.self_train:  # these give logits already, and their held-out rows may be few
            return plain.adjusted(scores[rows], examples.targets[rows, at], _LOGIT_SPREAD)
        return Calibration.fit(scores[rows], examples.targets[rows, at], own)

    def output_of(calibration: Calibration) -> Output:
        probabilities = calibration.probabilities(scores[labelled] if training.texts else scores)
        return Output(task, calibration, Decision.fit(probabilities, settings.metric))

    output = output_of(calibrate(labelled) if training.texts else plain)
    majority = int(training.counts(at).argmax()) if training.texts else None
    if dev and (dev.examples.targets[:, at] != NO_LABEL).any():
        card = Scorecard.of(dev.examples, at, *output.predict(dev.scores), majority=majority, source=dev.name)
        known = dev.known(at, len(task.labels))
        adjusted = output.calibration.adjusted(dev.scores[known], dev.examples.targets[known, at])
        return output_of(adjusted) if training.texts else replace(output, calibration=adjusted), card
    if not training.texts:
        return output, None
    probabilities = np.empty((len(scores), len(task.labels)), np.float32)
    for fold in np.unique(folds):
        probabilities[folds == fold] = calibrate(labelled[folds[labelled] != fold]).probabilities(scores[folds == fold])
    return output, Scorecard.of(
        examples, at, output.decision(probabilities), probabilities, majority=majority, source=name
    )
