"""Guessing the labels of raw texts from a few labelled ones, another model's scores, or both.

Each round takes the surest guesses as labels, and counts how much each n-gram favours each class.
A text's most telling word counts as much as all its words together: an insult is one word, and a
sum alone drifts toward topics. The true labels then decide, through an SVM, what to trust.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import softmax

from khichdi.data.examples import NO_LABEL
from khichdi.ngrams.matrix import FeatureMatrix
from khichdi_kernels.svm import LANES, fit_svms

_ROUNDS = 8
_SURE_SHARE = 0.8
_LEAST_TEXTS = 3  # a rarer n-gram would only repeat its own text's guess
_PRIOR_ROWS = 25  # how many labels the other model's opinion is worth
_CLUE_SIZE = 0.2  # of a dense feature, beside a text's n-grams of length 1
_COST, _EPOCHS = 1.0, 20
_STUDENT_COST, _STUDENT_CLUE_SIZE = 0.5, 1.0
_LOGITS_PER_MARGIN = 2.0


@dataclass(frozen=True)
class Opinion:
    """What another model makes of the texts."""

    logits: NDArray[np.float32]  # (texts, its classes of all tasks)
    columns: list[int] | None = None  # of our task's classes, if it has them all
    trust: float = 0.0  # from 0 to 1: how far it is at home in these texts


class SelfTrainer:
    def __init__(self, matrix: FeatureMatrix, seed: int) -> None:
        self._matrix, self._seed = matrix, seed
        self._presence = (matrix.values > 0).astype(np.float32)
        self._is_common = self._presence.sum(0) >= _LEAST_TEXTS
        self._unit_rows = csr_array(diags_array(np.maximum(self._presence.sum(1), 1) ** -0.5) @ self._presence)

    def fit(
        self, targets: NDArray[np.int64], is_raw: NDArray[np.bool_], classes: int, opinion: Opinion
    ) -> tuple[NDArray, NDArray]:
        """A linear model of the true and the guessed labels. Only the raw texts get a guess.

        Gives logits' weights, (the matrix's features + the opinion's columns, classes), and their bias.
        """
        targets = self.guess(targets, is_raw, classes, opinion) if is_raw.any() else targets
        centre, spread = opinion.logits.mean(0), np.maximum(opinion.logits.std(0), 1e-3) / _STUDENT_CLUE_SIZE
        emphasis = 0.1 + 0.9 * _emphasis(self._ratios(targets, classes, everywhere=True), self._matrix.values)
        clues = (opinion.logits - centre) / spread
        weights, bias, _ = self._svms(
            self._matrix.values, emphasis, clues, _readers(opinion, classes), targets, _STUDENT_COST
        )
        of_clues = weights[len(emphasis) :]
        of_clues /= spread[:, None]
        return _LOGITS_PER_MARGIN * weights, _LOGITS_PER_MARGIN * (bias - centre @ of_clues)

    def guess(
        self, targets: NDArray[np.int64], is_raw: NDArray[np.bool_], classes: int, opinion: Opinion
    ) -> NDArray[np.int64]:
        """The targets, with a class for the surest of the raw texts."""
        counts = np.bincount(targets[targets != NO_LABEL], minlength=classes)
        clues, readers = _standard(opinion.logits), _readers(opinion, classes)
        prior, shares = np.zeros((len(targets), classes), np.float32), counts + 0.5
        if opinion.columns:
            prior = clues[:, opinion.columns]
            shares = counts + _PRIOR_ROWS * softmax(opinion.logits[:, opinion.columns], axis=1).mean(0)
        doubt = _PRIOR_ROWS / (_PRIOR_ROWS + counts.sum())  # the share of a score that the labels do not decide

        def taught(ratios: NDArray, own_clues: list[NDArray]) -> NDArray:
            """(texts, classes), by SVMs on the true labels. Each of `own_clues` has a column for each class."""
            if not counts.any():
                return prior
            all_clues = _CLUE_SIZE * np.hstack([clues, *own_clues])
            all_readers = np.vstack([readers, *(np.eye(classes) for _ in own_clues)])
            emphasis = _emphasis(ratios, self._unit_rows)
            return _standard(self._svms(self._unit_rows, emphasis, all_clues, all_readers, targets, _COST)[2])

        def with_surest(scores: NDArray) -> NDArray[np.int64]:
            guessed = targets.copy()
            guessed[is_raw] = _surest(_standard(scores[is_raw]), shares / shares.sum())
            return guessed

        first = taught(np.ones((self._presence.shape[1], classes), np.float32), [])
        guessed = with_surest(doubt * prior + (1 - doubt) * first)
        for _ in range(_ROUNDS):
            ratios = self._ratios(guessed, classes)
            evidence = [_standard(self._matrix.strongest_words(ratios)), _standard(self._unit_rows @ ratios)]
            untaught = opinion.trust * prior + (1 - opinion.trust) * _standard(evidence[0] + evidence[1])
            guessed = with_surest(doubt * untaught + (1 - doubt) * taught(ratios, evidence))
        return guessed

    def _ratios(self, targets: NDArray[np.int64], classes: int, everywhere: bool = False) -> NDArray[np.float32]:
        """(features, classes): the log of a feature's share in a class over its share in the others."""
        inside = self._presence.T @ (targets[:, None] == np.arange(classes)).astype(np.float32)
        inside, outside = inside + 1, inside.sum(1, keepdims=True) - inside + 1
        ratios = np.log(inside / inside.sum(0)) - np.log(outside / outside.sum(0))
        return ratios if everywhere else ratios * self._is_common[:, None]

    def _svms(
        self, values: csr_array, emphasis: NDArray, clues: NDArray, readers: NDArray, targets: NDArray, cost: float
    ) -> list[NDArray]:
        """Each class against the rest, on the labelled rows: the weights, the bias, and every text's scores."""
        rows = np.flatnonzero(targets != NO_LABEL)
        signs = np.where(targets[rows, None] == np.arange(emphasis.shape[1]), 1, -1)
        labelled = hstack([values[rows], csr_array(clues[rows])], "csr", np.float32)
        both = np.vstack([emphasis, readers], dtype=np.float32)
        fitted = [
            fit_svms(labelled, signs[:, lanes], both[:, lanes], cost=cost, epochs=_EPOCHS, seed=self._seed)
            for lanes in (slice(at, at + LANES) for at in range(0, signs.shape[1], LANES))
        ]
        weights, bias = np.hstack([each.weights for each in fitted]), np.hstack([each.bias for each in fitted])
        return [weights, bias, values @ weights[: len(emphasis)] + clues @ weights[len(emphasis) :] + bias]


def _readers(opinion: Opinion, classes: int) -> NDArray:
    """(the opinion's columns, classes): 1 where a class's SVM reads the column."""
    width = opinion.logits.shape[1]
    return np.eye(width)[:, opinion.columns] if opinion.columns else np.ones((width, classes))


def _emphasis(ratios: NDArray, values: csr_array) -> NDArray:
    """Squared ratios, scaled so that the texts' mean squared length is 1."""
    return ratios**2 * values.shape[0] / np.maximum((values * values).sum(0) @ ratios**2, 1e-9)


def _standard(scores: NDArray) -> NDArray:
    return (scores - scores.mean(0)) / np.maximum(scores.std(0), 1e-6)


def _surest(scores: NDArray, shares: NDArray) -> NDArray[np.int64]:
    """Classes in about these shares, and NO_LABEL for each class's least sure rows. scores: (rows, classes)."""
    logits = 4 * scores
    for _ in range(30):
        logits = logits + np.log(shares / np.maximum(softmax(logits, axis=1).mean(0), 1e-9))
    answers, margins = logits.argmax(1), np.diff(np.sort(logits, axis=1)[:, -2:])[:, 0]
    for answer in np.unique(answers):
        own = answers == answer
        answers[own & (margins < np.quantile(margins[own], 1 - _SURE_SHARE))] = NO_LABEL
    return answers
