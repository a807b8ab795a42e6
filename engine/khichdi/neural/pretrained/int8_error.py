"""How far int8 moves a model's logits. That differs several times over between models, so each is measured."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from khichdi.runtime.precision import in_float32, offering_int8

# The same for every model and batch, so that no text's answer depends on what else is read.
SAMPLE_TEXTS = (
    "kya mast film hai, I liked it. ये गाना अच्छा नहीं",
    "worst trailer ever",
    "super song guru",
    "tu pagal hai kya",
    "not bad, not great",
    "padam mokka da",
    "ami eta dekhini",
    "who is watching today",
    "chennagide maga",
    "ithu enthu cinema",
    "shut up you fool",
    "thanks bhai, par late ho",
    "बहुत बेकार काम",
    "এটা ভালো না",
    "படம் எப்போ",
    "ಇದು ಏನು",
)
_DEVIATIONS = 4.0  # with three, a few labels in 10,000 changed


def reach_of_int8(logits_of: Callable[[Sequence[str]], list[NDArray]]) -> list[float]:
    """For each head, how far int8 may move one logit against another, in all but a few texts.

    `logits_of` gives each head's (rows, classes).
    """
    with offering_int8():
        rounded = logits_of(SAMPLE_TEXTS)
    with in_float32():
        exact = logits_of(SAMPLE_TEXTS)
    return [_DEVIATIONS * _deviation_of_gaps(near - true) for near, true in zip(rounded, exact, strict=True)]


def _deviation_of_gaps(errors: NDArray) -> float:
    """The root mean square of one class's error less another's."""
    classes = errors.shape[1]
    return float(np.sqrt(2 * errors.var(1).mean() * classes / max(classes - 1, 1)))
