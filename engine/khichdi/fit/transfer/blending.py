"""Weighing a starting model's logits against those of a linear model that was trained on the new labels.

The weights have priors in the logits' own units. So rows that the starting model scores alike say little about its
weight, and leave that as it was. Scaling the logits by their spread in such rows would blow noise up into certainty.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.model.calibration import cross_entropy, most_probable

# The standard deviations of Gaussian priors.
_SOURCE_SPREAD = 0.25
_NGRAM_SPREAD = 0.4
_NEW_HEAD_SPREAD = 0.7
_BIAS_SPREAD = 3.0
# Rows that were picked because the starting model got them wrong would otherwise turn it round.
_LEAST_SHARE_OF_USUAL = 0.5


@dataclass(frozen=True)
class Blend:
    """One task's."""

    head: NDArray[np.float32]  # (the source's classes of all tasks, classes)
    ngram_weight: float
    bias: NDArray[np.float32]  # (classes,)

    def logits(self, source: NDArray, ngrams: NDArray) -> NDArray[np.float32]:
        """source: (rows, its classes of all tasks). ngrams: (rows, classes)."""
        return source @ self.head + self.ngram_weight * ngrams + self.bias

    @classmethod
    def of_ngrams_alone(cls, classes: int) -> Self:
        return cls(np.empty((0, classes), np.float32), 1.0, np.zeros(classes, np.float32))

    @classmethod
    def fit(
        cls,
        source: NDArray,
        ngrams: NDArray,
        targets: NDArray[np.int64],
        *,
        row_weights: NDArray | None,
        continued: list[int] | None,
        usual_source_weight: float,
        usual_ngram_weight: float,
    ) -> "Blend":
        """From rows that neither model was trained on. With none, the priors decide.

        continued: the source's column for each class, if the task continues one of its own.
        """
        classes, columns = ngrams.shape[1], source.shape[1]
        if continued:  # one weight for all the classes
            head_size = 1
            head_prior = usual_source_weight, _SOURCE_SPREAD, _LEAST_SHARE_OF_USUAL * usual_source_weight
        else:  # one for each pair of classes
            head_size = columns * classes
            head_prior = 0.0, _NEW_HEAD_SPREAD, -np.inf
        same_class = np.eye(columns)[:, continued or []]
        # Centred, or the n-grams' weight would be raised to make up for the classes' shares.
        centre = ngrams.mean(0) if len(ngrams) else np.zeros(classes)
        centred = ngrams - centre

        def unpacked(parameters: NDArray) -> Blend:
            head_weights, (ngram_weight,), bias = np.split(parameters, [head_size, head_size + 1])
            head = head_weights * same_class if continued else head_weights.reshape(columns, classes)
            return cls(head, ngram_weight, bias - ngram_weight * centre)

        def loss(parameters: NDArray) -> tuple[float, NDArray]:
            logits = unpacked(parameters).logits(source, ngrams)
            value, errors = cross_entropy(logits.T.copy(), targets, row_weights)
            by_pair = source.T @ errors.T
            by_head = np.ravel((by_pair * same_class).sum() if continued else by_pair)
            return value, np.concatenate([by_head, [(errors.T * centred).sum()], errors.sum(1)])

        priors = [head_prior, (usual_ngram_weight, _NGRAM_SPREAD, 0.0), (0.0, _BIAS_SPREAD, -np.inf)]
        means, spreads, floors = np.repeat(priors, [head_size, 1, classes], axis=0).T
        return unpacked(most_probable(loss, means, spreads, floors))
