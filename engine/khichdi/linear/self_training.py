"""Self-training: pseudo-labels for raw texts, from a few true labels, a source model's scores, or both.

Each round keeps the most confident pseudo-labels, and counts how much each n-gram favours each class. A text's
strongest word counts as much as all its words together: an insult is one word, and a sum alone drifts toward topics.
An SVM on the true labels then weighs these scores.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import softmax

from khichdi.data.tasks import NO_LABEL
from khichdi.linear.matrix import FeatureMatrix
from khichdi_kernels.svm import LANES, Matrix, fit_svms

_ROUNDS = 8
_CONFIDENT_SHARE = 0.8
_LEAST_TEXTS = 3  # a rarer n-gram would only repeat its own text's pseudo-label
_PRIOR_ROWS = 25  # how many labels the source model's scores are worth
_DENSE_SCALE = 0.2  # of a dense feature, beside a text's n-grams of length 1
_COST, _EPOCHS = 1.0, 20
_STUDENT_COST = 0.5
_LOGITS_PER_MARGIN = 2.0


@dataclass(frozen=True)
class SourceScores:
    """The scores that the source model gives the texts."""

    logits: NDArray[np.float32]  # (texts, its classes of all tasks)
    columns: list[int] | None = None  # of our task's classes, if it has them all
    trust: float = 0.0  # from 0 to 1: the share of these texts' words that it knows


class LinearModel(NamedTuple):
    weights: NDArray[np.float32]  # (the matrix's features, classes)
    bias: NDArray[np.float32]  # (classes,)
    logits: NDArray[np.float32]  # (texts, classes); a labelled text's are from a model that lacked its fold


class _Svms(NamedTuple):
    weights: NDArray  # (sparse and dense features, classes)
    bias: NDArray  # (classes,)
    scores: NDArray  # (texts, classes)


class SelfTrainer:
    def __init__(self, matrix: FeatureMatrix, seed: int, weights: NDArray | None = None) -> None:
        """`weights` are those of the labelled texts, which come first. A raw text counts as 1."""
        self._matrix = matrix
        self._seed = seed
        self._weights = np.ones(matrix.values.shape[0], np.float32)
        if weights is not None:
            self._weights[: len(weights)] = weights
        self._presence = (matrix.values > 0).astype(np.float32)
        self._is_common = self._presence.sum(0) >= _LEAST_TEXTS
        self._unit_rows = csr_array(diags_array(np.maximum(self._presence.sum(1), 1) ** -0.5) @ self._presence)

    def fit_with_folds(
        self, targets: NDArray[np.int64], classes: int, source: SourceScores, folds: NDArray[np.int64]
    ) -> LinearModel:
        """`targets` and `folds` are those of the labelled texts."""
        values = self._matrix.values
        is_raw = np.arange(values.shape[0]) >= len(targets)
        all_targets = np.append(targets, np.full(is_raw.sum(), NO_LABEL))
        weights, bias = self._fit(all_targets, is_raw, classes, source)
        logits = values @ weights + bias
        for fold in np.unique(folds):
            held = np.flatnonzero(folds == fold)
            known_targets = all_targets.copy()
            known_targets[held] = NO_LABEL
            fold_weights, fold_bias = self._fit(known_targets, is_raw, classes, source)
            logits[held] = values[held] @ fold_weights + fold_bias
        return LinearModel(weights, bias, logits)

    def _fit(
        self, targets: NDArray[np.int64], is_raw: NDArray[np.bool_], classes: int, source: SourceScores
    ) -> tuple[NDArray, NDArray]:
        """A linear model of the true labels and the pseudo-labels. Only the raw texts get pseudo-labels.

        Gives logits' weights, (the matrix's features, classes), and their bias.
        """
        if is_raw.any():
            targets = self.pseudo_labels(targets, is_raw, classes, source)
        emphasis = 0.1 + 0.9 * _emphasis(self._ratios(targets, classes, everywhere=True), self._matrix.values)
        no_dense = np.empty((len(targets), 0))
        no_mask = np.empty((0, classes))
        student = self._svms(self._matrix.values, emphasis, no_dense, no_mask, targets, cost=_STUDENT_COST)
        return _LOGITS_PER_MARGIN * student.weights, _LOGITS_PER_MARGIN * student.bias

    def pseudo_labels(
        self, targets: NDArray[np.int64], is_raw: NDArray[np.bool_], classes: int, source: SourceScores
    ) -> NDArray[np.int64]:
        """The targets, with a class for the most confident of the raw texts."""
        is_labelled = targets != NO_LABEL
        counts = np.bincount(targets[is_labelled], weights=self._weights[is_labelled], minlength=classes)
        dense = _standard(source.logits)
        mask = _mask(source, classes)
        prior = np.zeros((len(targets), classes), np.float32)
        shares = counts + 0.5
        if source.columns:
            prior = dense[:, source.columns]
            shares = counts + _PRIOR_ROWS * softmax(source.logits[:, source.columns], axis=1).mean(0)
        prior_share = _PRIOR_ROWS / (_PRIOR_ROWS + counts.sum())  # the share of a score that the labels do not decide

        def supervised(ratios: NDArray, evidence: list[NDArray]) -> NDArray:
            """(texts, classes), by SVMs on the true labels. Each array of `evidence` has a column for each class."""
            if not counts.any():
                return prior
            all_dense = _DENSE_SCALE * np.hstack([dense, *evidence])
            all_mask = np.vstack([mask, *(np.eye(classes) for _ in evidence)])
            emphasis = _emphasis(ratios, self._unit_rows)
            return _standard(self._svms(self._unit_rows, emphasis, all_dense, all_mask, targets, cost=_COST).scores)

        def with_confident(scores: NDArray) -> NDArray[np.int64]:
            labels = targets.copy()
            labels[is_raw] = _confident(_standard(scores[is_raw]), shares / shares.sum())
            return labels

        first = supervised(np.ones((self._presence.shape[1], classes), np.float32), [])
        labels = with_confident(prior_share * prior + (1 - prior_share) * first)
        for _ in range(_ROUNDS):
            ratios = self._ratios(labels, classes)
            evidence = [_standard(self._matrix.strongest_words(ratios)), _standard(self._unit_rows @ ratios)]
            unsupervised = source.trust * prior + (1 - source.trust) * _standard(evidence[0] + evidence[1])
            labels = with_confident(prior_share * unsupervised + (1 - prior_share) * supervised(ratios, evidence))
        return labels

    def _ratios(self, targets: NDArray[np.int64], classes: int, everywhere: bool = False) -> NDArray[np.float32]:
        """(features, classes): the log of a feature's share in a class over its share in the others."""
        inside = self._presence.T @ ((targets[:, None] == np.arange(classes)) * self._weights[:, None])
        outside = inside.sum(1, keepdims=True) - inside + 1
        inside = inside + 1
        ratios = np.log(inside / inside.sum(0)) - np.log(outside / outside.sum(0))
        return ratios if everywhere else ratios * self._is_common[:, None]

    def _svms(
        self, values: csr_array, emphasis: NDArray, dense: NDArray, mask: NDArray, targets: NDArray, *, cost: float
    ) -> _Svms:
        """Each class against the rest, on the labelled rows. `mask` is to `dense` as `emphasis` is to `values`."""
        features, classes = emphasis.shape
        rows = np.flatnonzero(targets != NO_LABEL)
        signs = np.where(targets[rows, None] == np.arange(classes), 1, -1)
        labelled = hstack([values[rows], csr_array(dense[rows])], format="csr", dtype=np.float32)
        all_emphasis = np.vstack([emphasis, mask], dtype=np.float32)
        groups = []
        for first in range(0, classes, LANES):
            lanes = slice(first, first + LANES)
            fitted = fit_svms(
                Matrix.of_csr(labelled),
                signs[:, lanes],
                all_emphasis[:, lanes],
                cost=cost,
                epochs=_EPOCHS,
                seed=self._seed,
                row_weights=self._weights[rows],
            )
            groups.append(fitted)
        weights = np.hstack([group.weights for group in groups])
        bias = np.hstack([group.bias for group in groups])
        return _Svms(weights, bias, scores=values @ weights[:features] + dense @ weights[features:] + bias)


def _mask(source: SourceScores, classes: int) -> NDArray:
    """(the source's columns, classes): 1 where a class's SVM reads the column."""
    width = source.logits.shape[1]
    return np.eye(width)[:, source.columns] if source.columns else np.ones((width, classes))


def _emphasis(ratios: NDArray, values: csr_array) -> NDArray:
    """Squared ratios, scaled so that the texts' mean squared length is 1."""
    return ratios**2 * values.shape[0] / np.maximum((values * values).sum(0) @ ratios**2, 1e-9)


def _standard(scores: NDArray) -> NDArray:
    return (scores - scores.mean(0)) / np.maximum(scores.std(0), 1e-6)


def _confident(scores: NDArray, shares: NDArray) -> NDArray[np.int64]:
    """Classes in about these shares, and NO_LABEL for each class's least confident rows. scores: (rows, classes)."""
    logits = 4 * scores
    for _ in range(30):
        logits = logits + np.log(shares / np.maximum(softmax(logits, axis=1).mean(0), 1e-9))
    answers = logits.argmax(1)
    ordered = np.sort(logits, axis=1)
    margins = ordered[:, -1] - ordered[:, -2]
    for answer in np.unique(answers):
        is_in_class = answers == answer
        least_margin = np.quantile(margins[is_in_class], 1 - _CONFIDENT_SHARE)
        answers[is_in_class & (margins < least_margin)] = NO_LABEL
    return answers
