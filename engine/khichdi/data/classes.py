"""Finding the task or the class that a user named."""

from khichdi.data.examples import key_of
from khichdi.data.tasks import PRESENT, LabelTask, Task
from khichdi.errors import InputError, list_some


def find_tasks(tasks: list[Task], task: str | None) -> list[int]:
    """The numbers of those with this name, or all. A multi-label task has one for each label, named TASK:LABEL."""
    names = [(each.name.casefold(), each.group.casefold()) for each in tasks]
    named = [at for at, own in enumerate(names) if task is None or task.casefold() in own]
    if not named:
        groups = dict.fromkeys(each.group for each in tasks)
        raise InputError(f"the model has no task {task!r}: choose from {', '.join(groups)}")
    return named


def find_class(
    tasks: list[Task], task: str | None, label: object, mend: str = "name one with --task"
) -> tuple[int, int]:
    """The task's number and the class's. The task may be left out if only one has that class."""
    classes = {
        (at, number): own
        for at in find_tasks(tasks, task)
        for number, own in enumerate(tasks[at].labels)
        if number == PRESENT or not isinstance(tasks[at], LabelTask)
    }
    found = [place for place, own in classes.items() if own == label]
    found = found or [place for place, own in classes.items() if key_of(own) == key_of(label)]
    if not found:
        raise InputError(f"the model has no class {label!r}: choose from {list_some(list(classes.values()), 20)}")
    if len(found) > 1:
        owners = " and ".join(tasks[at].group for at, _ in found)
        raise InputError(f"{label!r} is a class of {owners}: {mend}")
    return found[0]
