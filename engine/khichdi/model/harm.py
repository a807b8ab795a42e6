"""Which of a model's classes say that a comment is harmful."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.classes import find_class
from khichdi.data.labels.harmless import says_harmful, says_harmless
from khichdi.data.labels.spelling import key_of
from khichdi.data.tasks import TaskHead
from khichdi.errors import InputError, list_some
from khichdi.model.model import Model, Predictions


class Harm(NamedTuple):
    head: int
    classes: tuple[int, ...]  # one, unless the task tells several harms apart, such as hate and offence

    def probabilities(self, predictions: Sequence[Predictions]) -> NDArray[np.float32]:
        """(texts,), from each head's predictions."""
        return predictions[self.head].probabilities[:, self.classes].sum(1)

    def is_flagged(self, predictions: Sequence[Predictions]) -> NDArray[np.bool_]:
        """(texts,), by the model's own cut-off or threshold."""
        return np.isin(predictions[self.head].classes, self.classes)


def harm_of(model: Model, named: str | None = None) -> Harm | None:
    """The class that the user named, as CLASS or TASK=CLASS, or else what the model shows. None if that is unclear."""
    if named is not None:
        task, _, label = (part.strip() for part in named.rpartition("="))
        head, number = find_class(model.tasks, task or None, label, "write TASK=CLASS")
        return Harm(head, (number,))
    if model.implication:
        return Harm(model.implication.head, (model.implication.label,))
    choices = {at: head for at, head in enumerate(model.heads) if not head.is_yes_or_no}
    by_name = [Harm(at, classes) for at, head in choices.items() if (classes := _harmful_by_name(head))]
    by_reach = [Harm(at, tuple(model.anywhere[at])) for at in choices if model.anywhere[at]]
    found = by_name or by_reach
    return found[0] if len(found) == 1 else None


def require_harm(model: Model, named: str | None = None, option: str = "--harmful") -> Harm:
    harm = harm_of(model, named)
    if not harm:
        classes = list_some([label for task in model.tasks for label in task.labels])
        raise InputError(f"the model does not say which of its classes is harmful: give {option} one of {classes}")
    return harm


def _harmful_by_name(head: TaskHead) -> tuple[int, ...]:
    keys = list(map(key_of, head.labels))
    harmful = tuple(number for number, key in enumerate(keys) if says_harmful(key))
    not_harmless = tuple(number for number, key in enumerate(keys) if not says_harmless(key))
    names_harmless = 0 < len(not_harmless) < len(keys)
    if names_harmless and (harmful or len(keys) == 2):  # `none` among many topics says nothing of harm
        return not_harmless
    return harmful if len(harmful) < len(keys) else ()
