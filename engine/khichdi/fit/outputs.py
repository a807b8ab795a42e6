"""Fitting a task's calibration and decision on held-out scores, and scoring them fairly."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import NO_LABEL, Examples
from khichdi.data.folds import FOLDS
from khichdi.data.tasks import PRESENT, LabelTask
from khichdi.evaluation.scorecard import Scorecard
from khichdi.model.calibration import Calibration
from khichdi.model.decisions import Decision
from khichdi.model.model import Output, Predictions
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


class OutputFit:
    """One task's output, from the held-out scores of the training rows."""

    def __init__(self, training: Examples, at: int, held_out: HeldOut, settings: Settings) -> None:
        self._training, self._at, self._held_out, self._settings = training, at, held_out, settings
        self._task, self._own = training.tasks[at], training.columns_of(at)
        self._labelled = np.random.default_rng(settings.seed).permutation(held_out.known(at, len(self._task.labels)))
        self._has_labels = len(self._labelled) > 0
        self._plain = Calibration.plain(held_out.scores.shape[2], self._own)
        self.output = self._output_of(self._calibration(self._labelled) if self._has_labels else self._plain)

    def adjusted(self, dev: HeldOut) -> Output:
        """With its calibration moved toward these rows."""
        if not len(known := dev.known(self._at, len(self._task.labels))):
            return self.output
        calibration = self.output.calibration.adjusted(dev.scores[known], dev.examples.targets[known, self._at])
        return self._output_of(calibration) if self._has_labels else replace(self.output, calibration=calibration)

    def scorecard(self, dev: Examples | None, on_dev: Predictions | None, trained_share: float) -> Scorecard | None:
        """On rows that neither the scorers nor the calibration had seen: the dev rows, or else each fold in turn."""
        majority = int(self._training.counts(self._at).argmax()) if self._training.texts else None
        if dev and on_dev and (dev.targets[:, self._at] != NO_LABEL).any():
            return Scorecard.of(dev, self._at, *on_dev, majority=majority, source="dev", trained_share=trained_share)
        if not self._has_labels:
            return None
        examples, scores, name, folds = self._held_out
        probabilities = np.empty((len(scores), len(self._task.labels)), np.float32)
        for fold in np.unique(folds):
            calibration = self._calibration(self._labelled[folds[self._labelled] != fold])
            probabilities[folds == fold] = calibration.probabilities(scores[folds == fold])
        classes = self.output.decision(probabilities)
        return Scorecard.of(examples, self._at, classes, probabilities, majority=majority, source=name)

    def log_likelihoods(self) -> NDArray[np.float32]:
        """Of each held-out row's label; zero for a row that has none."""
        rows, (examples, scores, *_) = self._labelled, self._held_out
        probabilities = self.output.calibration.probabilities(scores[rows])
        result = np.zeros(len(scores), np.float32)
        result[rows] = np.log(probabilities[np.arange(len(rows)), examples.targets[rows, self._at]].clip(1e-6))
        return result

    def _calibration(self, rows: NDArray[np.int64]) -> Calibration:
        rows = (rows if len(rows) else self._labelled)[:_MOST_CALIBRATION_ROWS]
        scores, targets = self._held_out.scores[rows], self._held_out.examples.targets[rows, self._at]
        if self._settings.backbone or self._settings.self_train:  # these give logits already, from maybe few rows
            return self._plain.adjusted(scores, targets, _LOGIT_SPREAD, self._weights(rows))
        return Calibration.fit(scores, targets, self._own, self._weights(rows))

    def _output_of(self, calibration: Calibration) -> Output:
        scores = self._held_out.scores
        probabilities = calibration.probabilities(scores[self._labelled] if self._has_labels else scores)
        metric, only = self._settings.metric, PRESENT if isinstance(self._task, LabelTask) else None
        if only and self._training.texts and self._training.counts(self._at)[only] < FOLDS:
            metric = "accuracy"  # the best F1 of a label that was not learned is to give it to every row
        weights = self._weights(self._labelled) if self._has_labels else None
        return Output(self._task, calibration, Decision.fit(probabilities, metric, weights, only))

    def _weights(self, rows: NDArray[np.int64]) -> NDArray | None:
        weights = self._held_out.examples.weights
        return None if weights is None else weights[rows]
