"""Finding the classes that a user named as holding anywhere in a text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from khichdi.data.classes import find_class
from khichdi.data.labels.spelling import key_of
from khichdi.data.tasks import Task, heads_of
from khichdi.errors import InputError


def classes_anywhere(tasks: list[Task], given: Any, new_task_names: Mapping[str, str]) -> list[list[int]]:
    """For each head, their numbers. `given` is a class, "TASK=CLASS", a list of those, or a dict by task."""
    found = set()
    for task, label in _named(tasks, given):
        task_name = task and new_task_names.get(task.casefold(), task)
        found.add(find_class(tasks, task_name, label, mend="write TASK=CLASS"))
    by_head = []
    for at, head in enumerate(heads_of(tasks)):
        classes = [number for number in range(len(head.labels)) if (at, number) in found]
        if classes and len(classes) == len(head.labels):
            raise InputError(f"anywhere names every class of {head.name}: leave out the harmless one")
        by_head.append(classes)
    return by_head


def as_parameter(tasks: list[Task], by_head: list[list[int]]) -> dict[str, list[Any]]:
    """As `Classifier` takes them, and JSON holds them."""
    named = defaultdict(list)
    for head, classes in zip(heads_of(tasks), by_head, strict=True):
        for number in classes:
            named[head.task].append(head.labels[number])
    return dict(named)


def _named(tasks: list[Task], given: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(given, Mapping):
        yield from ((str(task), label) for task, labels in given.items() for label in _listed(labels))
        return
    keys = {key_of(label) for task in tasks for label in task.labels}
    for label in _listed(given):
        if isinstance(label, str) and "=" in label and key_of(label) not in keys:  # a class may be named "x=y"
            task, _, name = label.partition("=")
            yield task.strip(), name
        else:
            yield None, label


def _listed(given: Any) -> list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]
