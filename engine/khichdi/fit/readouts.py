"""Fitting one head's calibration and decision on held-out scores, and scoring them fairly."""

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.data.folds import FOLDS
from khichdi.data.tasks import YES
from khichdi.evaluation.scorecard import HeadPredictions
from khichdi.fit.trainers.trainer import HeldOut
from khichdi.model.calibration import Calibration
from khichdi.model.decisions import Decision
from khichdi.model.readout import Readout
from khichdi.settings import Settings

_MOST_CALIBRATION_ROWS = 50_000
_LOGIT_SPREAD = 0.5


class ReadoutFit:
    def __init__(
        self, training: Examples, head: int, held_out: HeldOut, scores: NDArray, settings: Settings, *, are_logits: bool
    ) -> None:
        """scores: (held-out rows, scorers, classes of all heads)."""
        self._training = training
        self._head = head
        self._held_out = held_out
        self._scores = scores
        self._metric = settings.metric
        self._are_logits = are_logits
        self._columns = training.columns_of(head)
        self._plain = Calibration.plain(scores.shape[2], self._columns)
        self._labelled = np.random.default_rng(settings.seed).permutation(
            self._rows_with_known_label(held_out.examples)
        )
        self.has_labels = len(self._labelled) > 0
        self.readout = self._with_decision(self._calibration(self._labelled) if self.has_labels else self._plain)

    def adjusted(self, dev: Examples, scores: NDArray) -> Readout:
        """With its calibration moved toward these rows."""
        rows = self._rows_with_known_label(dev)
        if not len(rows):
            return self.readout
        calibration = self.readout.calibration.adjusted(scores[rows], dev.targets[rows, self._head])
        return self._with_decision(calibration) if self.has_labels else Readout(calibration, self.readout.decision)

    def held_out_predictions(self) -> HeadPredictions:
        """Each fold is scored with a calibration that has not seen it."""
        folds = self._held_out.folds
        probabilities = np.empty((len(folds), len(self._plain.bias)), np.float32)
        for fold in np.unique(folds):
            other_rows = self._labelled[folds[self._labelled] != fold]
            calibration = self._calibration(other_rows if len(other_rows) else self._labelled)
            probabilities[folds == fold] = calibration.probabilities(self._scores[folds == fold])
        return self.readout.decision(probabilities), probabilities

    def log_likelihoods(self) -> NDArray[np.float32]:
        """Of each held-out row's label; zero for a row that has none."""
        rows = self._labelled
        probabilities = self.readout.calibration.probabilities(self._scores[rows])
        of_label = probabilities[np.arange(len(rows)), self._held_out.examples.targets[rows, self._head]]
        result = np.zeros(len(self._scores), np.float32)
        result[rows] = np.log(of_label.clip(1e-6))
        return result

    def _rows_with_known_label(self, examples: Examples) -> NDArray[np.int64]:
        """Dev rows may have labels that training lacks."""
        return np.flatnonzero(np.isin(examples.targets[:, self._head], range(len(self._plain.bias))))

    def _calibration(self, rows: NDArray[np.int64]) -> Calibration:
        rows = rows[:_MOST_CALIBRATION_ROWS]
        scores, targets = self._scores[rows], self._held_out.examples.targets[rows, self._head]
        if self._are_logits:
            return self._plain.adjusted(scores, targets, _LOGIT_SPREAD, self._weights(rows))
        return Calibration.fit(scores, targets, self._columns, self._weights(rows))

    def _with_decision(self, calibration: Calibration) -> Readout:
        """The decision needs no labels, so with none it is fitted on all the scores."""
        scores = self._scores[self._labelled] if self.has_labels else self._scores
        # Rows that were picked for their scores still show what a score means, but not how common it is.
        weights = self._held_out.examples.weights_in_stream
        weights = weights[self._labelled] if self.has_labels and weights is not None else None
        metric, only = self._metric, None
        if self._training.heads[self._head].is_yes_or_no:
            only = YES
            if self._training.texts and self._training.counts(self._head)[YES] < FOLDS:
                metric = "accuracy"  # the best F1 of a label that was not learned is to give it to every row
        return Readout(calibration, Decision.fit(calibration.probabilities(scores), metric, weights, only))

    def _weights(self, rows: NDArray[np.int64]) -> NDArray | None:
        weights = self._held_out.examples.weights
        return None if weights is None else weights[rows]
