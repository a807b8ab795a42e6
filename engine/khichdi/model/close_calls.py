"""The texts whose label, or need of review, int8 might have changed. They are scored again in float32."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from khichdi.model.calibration import softmax


def is_close_call(logits: NDArray, answers_of: Callable[[NDArray], NDArray], *, reach: float) -> NDArray[np.bool_]:
    """(texts,): whether to move any one logit so far would change the answer. `answers_of` takes probabilities."""
    answers = answers_of(softmax(logits))
    nudges = reach * np.eye(logits.shape[1], dtype=logits.dtype)
    return np.any([answers_of(softmax(logits + nudge)) != answers for nudge in (*nudges, *-nudges)], axis=0)
