"""Labels that imply a class of another task, as every kind of harm implies abuse."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.tasks import YES, TaskHead
from khichdi.model.stages.stage import Belief


@dataclass(frozen=True)
class Implication:
    causes: Sequence[int]  # yes-or-no heads
    head: int  # of two classes
    label: int  # its class that each of them implies

    @classmethod
    def restore(cls, heads: Sequence[TaskHead], /, *, causes: list[int], head: int, label: int) -> Self:
        has_two_classes = len(heads[head].labels) == 2 and label in (0, 1)
        if not (has_two_classes and causes and all(heads[cause].is_yes_or_no for cause in causes)):
            raise ValueError("the implication does not fit the tasks")
        return cls(causes, head, label)

    def agreeing_beliefs(self, beliefs: Sequence[Belief]) -> list[Belief]:
        """No label is likelier than the class that it implies. One that a rule made certain makes that certain too."""
        label_odds = {cause: _log_odds(beliefs[cause], YES) for cause in self.causes}
        is_certain = np.isposinf(list(label_odds.values())).any(0)
        class_odds = np.where(is_certain, np.inf, _log_odds(beliefs[self.head], self.label))
        agreeing = list(beliefs)
        agreeing[self.head] = _with_log_odds(beliefs[self.head], self.label, class_odds)
        for cause, odds in label_odds.items():
            agreeing[cause] = _with_log_odds(beliefs[cause], YES, np.minimum(odds, class_odds))
        return agreeing

    def settle(self, classes: Sequence[NDArray[np.int64]], with_threshold: Container[int]) -> None:
        """Changes each head's classes, where thresholds set them at odds.

        A label that reaches its own threshold brings the class with it. Any other label needs the class.
        """
        implied = classes[self.head]
        for cause in self.causes:
            if cause in with_threshold:
                implied[classes[cause] == YES] = self.label
        for cause in self.causes:
            classes[cause][implied != self.label] = 1 - YES


def _log_odds(belief: Belief, label: int) -> NDArray[np.float32]:
    return belief.logits[:, label] - belief.logits[:, 1 - label]


def _with_log_odds(belief: Belief, label: int, odds: NDArray[np.float32]) -> Belief:
    logits = np.empty_like(belief.logits)
    logits[:, label] = np.minimum(odds, 0)  # the larger logit is zero, so that infinite odds have a softmax
    logits[:, 1 - label] = np.minimum(-odds, 0)
    return Belief(logits, belief.decision)
