"""What `predict` and the server say of some texts, so that the two cannot differ."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import read_once
from khichdi.data.tasks import Task, with_spans
from khichdi.model.model import Model, Predictions
from khichdi.model.reasons import Reason, explain
from khichdi.model.reviews import reviews

_DECIMALS = 6
Reasons = list[list[Reason]]  # one head's, for each text


class TaskColumns(NamedTuple):
    """One task's predictions, with a value for each text."""

    labels: list[Any]  # several are joined by commas
    probability: list[float]  # of the label; of a set, the product over every label's yes or no
    probabilities: NDArray[np.float64]  # (texts, labels)
    review: list[str | None]  # empty unless asked for, as are the reasons
    reasons: list[list[dict[str, Any]]]
    sets: list[list[Any]]  # of a multi-label task alone


def prediction_columns(model: Model, texts: Sequence[str], *, review: bool, reasons: bool) -> list[TaskColumns]:
    """For each task."""
    texts = read_once(texts) if model.rules else texts
    predictions = model.predict(texts)
    marks = reviews(model, texts, predictions) if review else None
    words = explain(model, texts) if reasons else None
    columns = []
    for task, span in with_spans(model.tasks):
        classes, probabilities = side_by_side(task, predictions[span])
        columns.append(
            TaskColumns(
                labels=task.answers(classes),
                probability=_probability_of_answer(predictions[span]).round(_DECIMALS).tolist(),
                probabilities=probabilities.round(_DECIMALS),
                review=first_marks(marks[span]) if marks else [],
                reasons=_reasons_as_json(task, classes, words[span]) if words else [],
                sets=task.labels_of(classes) if task.is_multi else [],
            )
        )
    return columns


def side_by_side(task: Task, by_head: Sequence[Predictions]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The classes, (texts, the task's heads), and the probabilities, (texts, its labels)."""
    classes, probabilities = zip(*by_head, strict=True)
    return np.column_stack(classes), task.probabilities(probabilities).astype(np.float64)


def labels_as_given(task: Task, classes: NDArray) -> Any:
    """In the form that `fit` was given. classes: (texts, the task's heads)."""
    if not task.is_multi:
        return np.array(task.labels)[classes[:, 0]]
    return classes if task.in_matrix else task.labels_of(classes)


def first_marks(by_head: Sequence[list[str | None]]) -> list[str | None]:
    """A task's marks for review. A text with one doubtful label is doubtful."""
    if len(by_head) == 1:
        return by_head[0]
    return [next(filter(None, marks), None) for marks in zip(*by_head, strict=True)]


def reasons_by_label(task: Task, classes: NDArray, by_head: Sequence[Reasons]) -> list[dict[Any, list[Reason]]]:
    """Of a multi-label task: for each text, those of each label that it gets."""
    by_label = dict(zip(task.labels, by_head, strict=True))
    return [{label: by_label[label][row] for label in labels} for row, labels in enumerate(task.labels_of(classes))]


def _probability_of_answer(by_head: Sequence[Predictions]) -> NDArray[np.float64]:
    chosen = [probabilities[np.arange(len(classes)), classes] for classes, probabilities in by_head]
    return np.prod(chosen, axis=0, dtype=np.float64)


def _reasons_as_json(task: Task, classes: NDArray, by_head: Sequence[Reasons]) -> list[list[dict[str, Any]]]:
    if not task.is_multi:
        return [[reason.as_json() for reason in reasons] for reasons in by_head[0]]
    return [
        [reason.as_json() | {"label": label} for label, reasons in by_label.items() for reason in reasons]
        for by_label in reasons_by_label(task, classes, by_head)
    ]
