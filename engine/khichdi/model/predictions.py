"""What `predict` and the server say of some texts, so that the two cannot differ."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.model.model import Model
from khichdi.model.reasons import explain

_DECIMALS = 6


class Columns(NamedTuple):
    """One task's predictions, with a value for each text."""

    labels: list[Any]
    probability: list[float]  # of the label
    probabilities: NDArray[np.float64]  # (texts, classes)
    review: list[str | None]  # empty unless asked for, as are the reasons
    reasons: list[list[dict[str, Any]]]


def prediction_columns(model: Model, texts: Sequence[str], *, review: bool, reasons: bool) -> list[Columns]:
    predictions, unasked = model.predict(texts), [[]] * len(model.tasks)  # type: ignore[var-annotated]
    columns = zip(
        model.tasks,
        predictions,
        model.reviews(texts, predictions) if review else unasked,
        explain(model, texts) if reasons else unasked,
        strict=True,
    )
    results = []
    for task, (classes, probabilities), marks, words in columns:
        rounded = probabilities.astype(np.float64).round(_DECIMALS)
        labels, own = [task.labels[at] for at in classes.tolist()], rounded[np.arange(len(texts)), classes].tolist()
        results.append(Columns(labels, own, rounded, marks, [[each._asdict() for each in row] for row in words]))
    return results
