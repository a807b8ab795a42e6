"""What `predict` and the server say of some texts, so that the two cannot differ."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.estimators.blend import Blend
from khichdi.estimators.reasons import explain

_DECIMALS = 6


class Verdicts(NamedTuple):
    """One task's, each a column."""

    labels: list[Any]
    probability: list[float]  # of the label
    probabilities: NDArray[np.float64]  # (texts, classes)
    review: list[str | None]  # empty unless asked for, as are the reasons
    reasons: list[list[dict[str, Any]]]


def verdicts_on(blend: Blend, texts: Sequence[str], *, review: bool, reasons: bool) -> list[Verdicts]:
    answers, unasked = blend.answer(texts), [[]] * len(blend.tasks)  # type: ignore[var-annotated]
    columns = zip(
        blend.tasks,
        answers,
        blend.reviews(texts, answers) if review else unasked,
        explain(blend, texts) if reasons else unasked,
        strict=True,
    )
    verdicts = []
    for task, (classes, probabilities), marks, words in columns:
        rounded = probabilities.astype(np.float64).round(_DECIMALS)
        labels, own = [task.labels[at] for at in classes.tolist()], rounded[np.arange(len(texts)), classes].tolist()
        verdicts.append(Verdicts(labels, own, rounded, marks, [[each._asdict() for each in row] for row in words]))
    return verdicts
