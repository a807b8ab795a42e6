"""The probabilities that a text's classes had to reach, which explain an answer that is not the likeliest."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from khichdi.data.tasks import YES, Task, TaskHead, span_of
from khichdi.model.decisions import Decision, Threshold
from khichdi.model.model import Model
from khichdi.model.stages.by_script import ByScript
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.chain import find, innermost
from khichdi.tables import spell
from khichdi.text.mojibake import repaired_all
from khichdi.text.scripts import is_outside


class CutOff(TypedDict):
    label: str
    probability: float
    set_by: Literal["threshold", "training"]


def cut_offs(model: Model, task: Task, texts: Sequence[str], probabilities: NDArray) -> list[list[CutOff]]:
    """By text: a user's threshold, and the decision's own for each label, or for a class that beats a likelier one.

    probabilities: (texts, the task's labels).
    """
    heads = range(len(model.heads))[span_of(model.tasks, task.name)]
    by_head = task.by_head(np.asarray(probabilities))
    by_text = []
    for row, stage in enumerate(_deciding_stages(model, texts)):
        found: list[CutOff] = []
        for head, head_probabilities in zip(heads, by_head, strict=True):
            decision = stage.readouts[head].decision
            found += _of_head(model.heads[head], model.thresholds.get(head), decision, head_probabilities[row])
        by_text.append(found)
    return by_text


def _deciding_stages(model: Model, texts: Sequence[str]) -> list[Calibrated]:
    """For each text, the one whose decisions hold for it."""
    stages = [innermost(model.chain)] * len(texts)
    by_script = find(model.chain, ByScript)
    if by_script:
        for row in np.flatnonzero(is_outside(repaired_all(texts), by_script.scripts)):
            stages[row] = by_script.spoken
    return stages


def _of_head(
    head: TaskHead, threshold: Threshold | None, decision: Decision, probabilities: NDArray
) -> Iterator[CutOff]:
    """probabilities: (classes,)."""
    labels, open_classes = head.labels, np.arange(len(probabilities))
    if threshold:
        yield CutOff(label=spell(labels[threshold.label]), probability=threshold.least, set_by="threshold")
        if probabilities[threshold.label] >= threshold.least or len(labels) == 2:
            return
        open_classes = np.delete(open_classes, threshold.label)
    answer = open_classes[decision.gains_of(probabilities)[open_classes].argmax()]
    if head.is_yes_or_no or probabilities[answer] < probabilities[open_classes].max():
        at = YES if head.is_yes_or_no else answer
        least = _winning_from(decision, probabilities, at, open_classes)
        yield CutOff(label=spell(labels[at]), probability=least, set_by="training")


def _winning_from(decision: Decision, probabilities: NDArray, at: int, open_classes: NDArray) -> float:
    """The probability from which a class has the largest gain, if the others keep their proportions."""
    others = np.where(np.arange(len(probabilities)) == at, 0, probabilities + 1e-12)
    shares, gains, thresholds = others / others.sum(), decision.gains, decision.thresholds
    ties = (gains[at] * thresholds[at] + gains * (shares - thresholds)) / (gains[at] + gains * shares + 1e-12)
    return float(ties[open_classes[open_classes != at]].max().clip(0, 1))
