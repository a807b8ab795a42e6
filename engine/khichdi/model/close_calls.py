"""The texts whose label int8 might have changed. They are scored again in float32."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from khichdi.model.calibration import softmax


def is_close_call(logits: NDArray, classes_of: Callable[[NDArray], NDArray], *, reach: float) -> NDArray[np.bool_]:
    """(texts,): whether to move any one logit so far would change the class. `classes_of` takes probabilities."""
    classes = classes_of(softmax(logits))
    nudges = reach * np.eye(logits.shape[1], dtype=logits.dtype)
    return np.any([classes_of(softmax(logits + nudge)) != classes for nudge in (*nudges, *-nudges)], axis=0)
