"""What `predict` and the server say of some texts, so that the two cannot differ."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import read_once
from khichdi.data.tasks import PRESENT, Group, LabelTask
from khichdi.model.model import Model, Predictions
from khichdi.model.reasons import Reason, explain
from khichdi.model.reviews import reviews

_DECIMALS = 6


class Columns(NamedTuple):
    """One task's predictions, with a value for each text."""

    labels: list[Any]  # several are joined by commas
    probability: list[float]  # of the label; of a set, the product over every label's yes or no
    probabilities: NDArray[np.float64]  # (texts, classes or labels)
    review: list[str | None]  # empty unless asked for, as are the reasons
    reasons: list[list[dict[str, Any]]]
    sets: list[list[Any]]  # of a multi-label task alone


def prediction_columns(model: Model, texts: Sequence[str], *, review: bool, reasons: bool) -> list[Columns]:
    """For each of the model's groups."""
    texts = read_once(texts) if model.rules else texts
    predictions, unasked = model.predict(texts), [[]] * len(model.tasks)  # type: ignore[var-annotated]
    marks = reviews(model, texts, predictions) if review else unasked
    words = explain(model, texts) if reasons else unasked
    results = []
    for group in model.groups:
        classes, probabilities = side_by_side(group, predictions)
        sureness = np.prod([own[np.arange(len(texts)), at] for at, own in predictions[group.at]], 0, np.float64)
        spans = [[each.as_json() for each in row] for row in words[group.at.start]]
        if group.is_multi and reasons:
            spans = [
                [each.as_json() | {"label": label} for label, own in row.items() for each in own]
                for row in reasons_by_label(group, classes, words)
            ]
        answers, sets = group.answers(classes), group.sets(classes) if group.is_multi else []
        rounded = sureness.round(_DECIMALS).tolist(), probabilities.round(_DECIMALS)
        results.append(Columns(answers, *rounded, marks_of(group, marks), spans, sets))
    return results


def side_by_side(group: Group, predictions: Sequence[Predictions]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """From all tasks' predictions: the classes, (texts, its tasks), and the probabilities, (texts, its labels)."""
    classes, probabilities = zip(*predictions[group.at], strict=True)
    own = np.column_stack([each[:, PRESENT] for each in probabilities]) if group.is_multi else probabilities[0]
    return np.column_stack(classes), own.astype(np.float64)


def labels_of(group: Group, classes: NDArray) -> Any:
    """In the form that `fit` was given. classes: (texts, the group's tasks)."""
    if not isinstance(first := group.tasks[0], LabelTask):
        return np.array(group.labels)[classes[:, 0]]
    return classes if first.in_matrix else group.sets(classes)


def marks_of(group: Group, marks: Sequence[list[str | None]]) -> list[str | None]:
    """From all tasks' marks for review. A text with one doubtful label is doubtful."""
    if not group.is_multi:
        return marks[group.at.start]
    return [next(filter(None, own), None) for own in zip(*marks[group.at], strict=True)]


def reasons_by_label(group: Group, classes: NDArray, words: Sequence[list[list[Reason]]]) -> list[dict[Any, Any]]:
    """From all tasks' reasons: for each text, those of each label that it gets."""
    by_label = dict(zip(group.labels, words[group.at], strict=True))
    return [{label: by_label[label][row] for label in own} for row, own in enumerate(group.sets(classes))]
