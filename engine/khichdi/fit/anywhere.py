"""Finding the classes that a user named as holding anywhere in a text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from khichdi.data.classes import find_class
from khichdi.data.examples import Task, key_of
from khichdi.errors import InputError


def classes_anywhere(tasks: list[Task], given: Any) -> list[list[int]]:
    """For each task, their numbers. `given` is a class, "TASK=CLASS", a list of those, or a dict by task."""
    found = {find_class(tasks, *each, mend="write TASK=CLASS") for each in _named(tasks, given)}
    by_task = [sorted(label for own, label in found if own == at) for at in range(len(tasks))]
    for task, classes in zip(tasks, by_task, strict=True):
        if classes and len(classes) == len(task.labels):
            raise InputError(f"anywhere names every class of {task.name}: leave out the harmless one")
    return by_task


def as_parameter(tasks: list[Task], by_task: list[list[int]]) -> dict[str, list[Any]]:
    """As `Classifier` takes them, and JSON holds them."""
    named = defaultdict(list)
    for task, own in zip(tasks, by_task, strict=True):
        for at in own:
            named[task.group].append(task.labels[at])
    return dict(named)


def _named(tasks: list[Task], given: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(given, Mapping):
        yield from ((str(task), label) for task, labels in given.items() for label in _listed(labels))
        return
    keys = {key_of(label) for task in tasks for label in task.labels}
    for label in _listed(given):
        if isinstance(label, str) and "=" in label and key_of(label) not in keys:  # a class may be named "x=y"
            task, _, own = label.partition("=")
            yield task.strip(), own
        else:
            yield None, label


def _listed(given: Any) -> list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]
