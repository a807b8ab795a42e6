"""Finding the head or the class that a user named."""

from collections.abc import Sequence

from khichdi.data.labels.spelling import key_of
from khichdi.data.tasks import Task, heads_of
from khichdi.errors import InputError, list_some


def find_heads(tasks: Sequence[Task], name: str | None) -> list[int]:
    """The numbers of the heads of the task with this name, or of the head named TASK:LABEL. With no name, of all."""
    found = [
        at
        for at, head in enumerate(heads_of(tasks))
        if name is None or name.casefold() in (head.name.casefold(), head.task.casefold())
    ]
    if not found:
        raise InputError(f"the model has no task {name!r}: choose from {', '.join(task.name for task in tasks)}")
    return found


def find_class(
    tasks: Sequence[Task], task: str | None, label: object, mend: str = "name one with --task"
) -> tuple[int, int]:
    """The head's number and the class's. The task may be left out if only one has that class."""
    heads = heads_of(tasks)
    classes = {
        (at, number): heads[at].labels[number] for at in find_heads(tasks, task) for number in heads[at].named_classes
    }
    found = [place for place, name in classes.items() if name == label]
    found = found or [place for place, name in classes.items() if key_of(name) == key_of(label)]
    if not found:
        raise InputError(f"the model has no class {label!r}: choose from {list_some(list(classes.values()), 20)}")
    if len(found) > 1:
        owners = " and ".join(heads[at].task for at, _ in found)
        raise InputError(f"{label!r} is a class of {owners}: {mend}")
    return found[0]
