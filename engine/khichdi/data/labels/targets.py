"""From each row's labels to targets, for files, for Python and for other systems' answers alike."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.tasks import MOST_LABELS, NO_LABEL, NONE, Task
from khichdi.errors import InputError


class TaskTargets(NamedTuple):
    task: Task
    targets: NDArray[np.int64]  # (rows, its heads)


def targets_of(task: Task, rows: Sequence[Collection[Any] | None]) -> NDArray[np.int64]:
    """(rows, the task's heads). Each row has its labels as the task spells them, or None if it is not labelled.

    With several labels a row, any that the task lacks is passed over.
    """
    if task.is_multi:
        ticks = [[NO_LABEL if labels is None else label in labels for label in task.labels] for labels in rows]
        return np.array(ticks, np.int64).reshape(len(rows), len(task.labels))
    numbers = {label: number for number, label in enumerate(task.labels)}
    classes = [numbers[next(iter(labels))] if labels else NO_LABEL for labels in rows]
    return np.array(classes, np.int64).reshape(len(rows), 1)


def multi_label_task(name: str, labels: Sequence[Any], *, in_matrix: bool = False) -> Task:
    """One that can be learned."""
    if not labels:
        raise InputError(f"no row of {name} has a label other than {NONE}, so there is nothing to learn")
    if len(labels) > MOST_LABELS:
        raise InputError(
            f"{name} has {len(labels):,} different labels; with several a row the limit is {MOST_LABELS}: "
            "merge some with --map, or see --no-multi-label"
        )
    return Task(name, list(labels), is_multi=True, in_matrix=in_matrix)
