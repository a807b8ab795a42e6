"""The tasks by which labelled rows are read when several models are scored on them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from khichdi.data.labels.spelling import key_of
from khichdi.data.tasks import Task
from khichdi.errors import InputError
from khichdi.tables import fold_name


def combined_tasks(tasks_by_model: Sequence[Sequence[Task]]) -> list[Task]:
    """Each with the labels of every model that has it. If each model has one task, those are the same task."""
    have_one_task = all(len(tasks) == 1 for tasks in tasks_by_model)
    combined: dict[str, Task] = {}
    for task in chain.from_iterable(tasks_by_model):
        key = "" if have_one_task else fold_name(task.name)
        first = combined.get(key, task)
        if first.is_multi != task.is_multi:
            raise InputError(
                f"not all of the models give a row several labels, of {task.name}: see `khichdi train --multi-label`"
            )
        known = set(map(key_of, first.labels))
        new_labels = [label for label in task.labels if key_of(label) not in known]
        combined[key] = replace(first, labels=[*first.labels, *new_labels])
    return list(combined.values())
