"""The probabilities that a text's classes had to reach, which explain an answer that is not the likeliest."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from khichdi.data.tables import spell
from khichdi.data.tasks import PRESENT, Group, LabelTask
from khichdi.model.decisions import Decision
from khichdi.model.model import Model, Output
from khichdi.text.mojibake import repaired_all


class CutOff(TypedDict):
    label: str
    probability: float
    set_by: Literal["threshold", "training"]


def cut_offs(model: Model, group: Group, texts: Sequence[str], probabilities: NDArray) -> list[list[CutOff]]:
    """By text: a user's threshold, and the decision's own for each label, or for a class that beats a likelier one.

    probabilities: (texts, the group's classes or labels).
    """
    heard, found = set(model.rows_by_sound(repaired_all(texts)).tolist()), []
    for row, own in enumerate(probabilities):
        deciding = model.by_sound if model.by_sound and row in heard else model
        by_task = np.column_stack([1 - own, own]) if group.is_multi else [own]
        parts = zip(model.outputs[group.at], deciding.outputs[group.at], by_task, strict=True)
        found.append([each for output, theirs, shares in parts for each in _of_task(output, theirs.decision, shares)])
    return found


def _of_task(output: Output, decision: Decision, probabilities: NDArray) -> Iterator[CutOff]:
    """probabilities: (classes,)."""
    labels, threshold, open_classes = output.task.labels, output.threshold, np.arange(len(probabilities))
    if threshold:
        yield CutOff(label=spell(labels[threshold.label]), probability=threshold.least, set_by="threshold")
        if probabilities[threshold.label] >= threshold.least or len(labels) == 2:
            return
        open_classes = np.delete(open_classes, threshold.label)
    answer = open_classes[decision.gains_of(probabilities)[open_classes].argmax()]
    is_label = isinstance(output.task, LabelTask)
    if is_label or probabilities[answer] < probabilities[open_classes].max():
        at = PRESENT if is_label else answer
        least = _winning_from(decision, probabilities, at, open_classes)
        yield CutOff(label=spell(labels[at]), probability=least, set_by="training")


def _winning_from(decision: Decision, probabilities: NDArray, at: int, open_classes: NDArray) -> float:
    """The probability from which a class has the largest gain, if the others keep their proportions."""
    others = np.where(np.arange(len(probabilities)) == at, 0, probabilities + 1e-12)
    shares, gains, thresholds = others / others.sum(), decision.gains, decision.thresholds
    ties = (gains[at] * thresholds[at] + gains * (shares - thresholds)) / (gains[at] + gains * shares + 1e-12)
    return float(ties[open_classes[open_classes != at]].max().clip(0, 1))
