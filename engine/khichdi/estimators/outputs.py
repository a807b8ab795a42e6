"""Fitting a task's calibration and decision on held-out scores, and scoring them fairly."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import NO_LABEL, Examples
from khichdi.estimators.blend import Output
from khichdi.estimators.calibration import Calibration
from khichdi.estimators.decisions import Decision
from khichdi.evaluation.scorecard import Scorecard
from khichdi.options import Metric

_MOST_CALIBRATION_ROWS = 50_000
_LONE_NETWORK_SPREAD = 0.5


class Scored(NamedTuple):
    """Rows, with scores from members that did not train on them."""

    examples: Examples
    scores: NDArray[np.float32]  # (rows, members, classes of all tasks)
    source: str

    def known(self, task: int, classes: int) -> NDArray[np.int64]:
        """The rows whose label training had."""
        return np.flatnonzero(np.isin(self.examples.targets[:, task], range(classes)))


@dataclass(frozen=True, kw_only=True)
class OutputFitter:
    training: Examples
    held_out: Scored
    folds: NDArray[np.int64]  # of the held-out rows
    metric: Metric
    seed: int
    is_lone_network: bool = False  # whose scores are logits already, and whose held-out rows may be few

    def fit(self, at: int, dev: Scored | None = None) -> tuple[Output, Scorecard]:
        """A task's output, and its scores on rows that neither the members nor the calibration had seen."""
        task, (examples, scores, source) = self.training.tasks[at], self.held_out
        labelled = np.random.default_rng(self.seed).permutation(self.held_out.known(at, len(task.labels)))

        def calibrate(rows: NDArray[np.int64]) -> Calibration:
            rows = (rows if len(rows) else labelled)[:_MOST_CALIBRATION_ROWS]
            own, targets = self.training.columns_of(at), examples.targets[rows, at]
            if self.is_lone_network:
                return Calibration.plain(scores.shape[2], own).adjusted(scores[rows], targets, _LONE_NETWORK_SPREAD)
            return Calibration.fit(scores[rows], targets, own)

        def output_of(calibration: Calibration) -> Output:
            return Output(task, calibration, Decision.fit(calibration.probabilities(scores[labelled]), self.metric))

        output, majority = output_of(calibrate(labelled)), int(self.training.counts(at).argmax())
        if dev and (dev.examples.targets[:, at] != NO_LABEL).any():
            scorecard = Scorecard.of(dev.examples, at, *output.answer(dev.scores), majority=majority, source=dev.source)
            known = dev.known(at, len(task.labels))
            return output_of(output.calibration.adjusted(dev.scores[known], dev.examples.targets[known, at])), scorecard
        probabilities = np.empty((len(scores), len(task.labels)), np.float32)
        for fold in np.unique(self.folds):
            others = labelled[self.folds[labelled] != fold]
            probabilities[self.folds == fold] = calibrate(others).probabilities(scores[self.folds == fold])
        answers = output.decision(probabilities)
        return output, Scorecard.of(examples, at, answers, probabilities, majority=majority, source=source)
