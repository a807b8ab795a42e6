"""Several labels a row: from each row's set of labels to a yes-or-no task for each label."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples, key_of
from khichdi.data.labels.spelling import UNTICKED, label_key, parted, spellings_by_class
from khichdi.data.tasks import MOST_LABELS, NO_LABEL, NONE, SetTask, Task
from khichdi.errors import InputError, list_some
from khichdi.tables import spell

_YES_OR_NO = {"0", "1", "true", "false", "yes", "no"}
Part = tuple[Task, NDArray[np.int64]]  # with its targets: (rows, its heads)


def multi_label_task(name: str, labels: Sequence[Any], in_matrix: bool = False) -> Task:
    if not labels:
        raise InputError(f"no row of {name} has a label other than {NONE}, so there is nothing to learn")
    if len(labels) > MOST_LABELS:
        raise InputError(
            f"{name} has {len(labels):,} different labels; with several a row the limit is {MOST_LABELS}: "
            "merge some with --map, or see --no-multi-label"
        )
    return Task(name, list(labels), is_multi=True, in_matrix=in_matrix)


def indicators(sets: Sequence[Collection[Any] | None], labels: Sequence[Any]) -> NDArray[np.int64]:
    """(sets, labels): 1 or 0, and NO_LABEL for a missing set."""
    rows = [[NO_LABEL if own is None else label in own for label in labels] for own in sets]
    return np.array(rows, np.int64).reshape(len(sets), len(labels))


def joined(examples: Examples, parts: Sequence[Part]) -> Examples:
    """With these columns' tasks in place of their own."""
    tasks = [task for task, _ in parts]
    return replace(examples, tasks=tasks, targets=np.hstack([targets for _, targets in parts]))


def columns_for(tasks: Sequence[Task]) -> list[Task]:
    """What to look for in a file for a model's tasks: one column holds all the labels of a multi-label task."""
    return [SetTask(each.name, [*each.labels, NONE]) if each.is_multi else each for each in tasks]


def split_sets(examples: Examples, *, was_asked: bool = True) -> Examples:
    """Part each `SetTask` into its labels.

    `--multi-label` asks it of all columns. If some of those have a row with several labels, the others stay plain.
    """
    if (
        was_asked
        and len(examples.tasks) > 1
        and all(_YES_OR_NO.issuperset(map(key_of, task.labels)) for task in examples.tasks)
    ):
        raise InputError(
            f"{list_some([task.name for task in examples.tasks])} each say yes or no, and --multi-label is for a cell "
            "that lists labels: leave it out, and one model learns each column as a task"
        )
    parts, notes = [], list(examples.notes)
    names = [task.name for task in examples.tasks if isinstance(task, SetTask)]
    if was_asked:
        names = [task.name for task in examples.tasks if _has_several(task)] or names
    else:
        notes += [
            f"{name} holds lists, so a row may have any number of labels (see --no-multi-label)" for name in names
        ]
    for at, task in enumerate(examples.tasks):
        if task.name in names and task.labels:
            counts = zip(task.labels, examples.counts(at).tolist(), strict=True)
            spellings = spellings_by_class(label for each, count in counts for label in members_of(each) * count)
            with_labels = multi_label_task(task.name, sorted(forms[0] for forms in spellings.values()))
            parts.append(_ticked(examples, at, with_labels))
            notes += _labels_that_a_source_lacks(examples.sources, *parts[-1])
        else:
            parts.append(_plain(task, examples.targets[:, at]))
            if was_asked and task.labels:
                notes.append(f"No row has several labels for {task.name}, so it stays a task with one")
    return replace(joined(examples, parts), notes=notes)


def split_like(examples: Examples, tasks: Sequence[Task]) -> Examples:
    """Rows that were read by `columns_for(tasks)`, with a target for each of those tasks."""
    parts, notes = [], list(examples.notes)
    for at, (task, group) in enumerate(zip(examples.tasks, tasks, strict=True)):
        if not group.is_multi:
            parts.append((task, examples.targets[:, [at]]))
            continue
        parts.append(_ticked(examples, at, group))
        known, written = set(map(key_of, group.labels)), np.flatnonzero(examples.counts(at))
        found = {label_key(label): label for each in written for label in members_of(task.labels[each])}
        if new := list_some([repr(label) for key, label in found.items() if key not in known]):
            if known.isdisjoint(found):
                raise InputError(
                    f"the rows share no label with the model's task {task.name!r}: they have {new}, and it has "
                    f"{list_some(list(map(repr, group.labels)))}. Rename their labels with --map OLD=NEW, once for each"
                )
            notes.append(f"Training had no {new} for {task.name}, so that is left out of the scores")
    return replace(joined(examples, parts), notes=notes)


def signs_of_sets(examples: Examples) -> Iterator[str]:
    """Notes for training without `--multi-label`."""
    for task in filter(_has_several, examples.tasks):
        example = next(label for label in task.labels if len(parted([label])) > 1)
        yield f"{example!r} is one class of {task.name}: if it is several labels, give --multi-label"


def _labels_that_a_source_lacks(sources: Sequence[str], task: Task, targets: NDArray) -> Iterator[str]:
    """Its annotators may never have been asked about them, or may have called them something else."""
    names = np.array(sources, object)
    for source in dict.fromkeys(sources):
        highest = targets[names == source].max(0)  # NO_LABEL, if the source lacks the whole task
        if lacking := [repr(label) for label, most in zip(task.labels, highest, strict=True) if most == 0]:
            yield f"{source} never has {list_some(lacking)}, so all its rows teach a no for that: see --map"


def _has_several(task: Task) -> bool:
    return any(len(parted([label])) > 1 for label in task.labels)


def members_of(written: Any) -> list[str]:
    return [label for label in parted([spell(written)]) if label_key(label) not in (NONE, UNTICKED)]


def _ticked(examples: Examples, task: int, group: Task) -> Part:
    sets = [set(map(label_key, members_of(each))) for each in examples.tasks[task].labels]
    by_class, targets = indicators([*sets, None], list(map(key_of, group.labels))), examples.targets[:, task]
    return group, by_class[np.where(targets == NO_LABEL, -1, targets)]


def _plain(task: Task, targets: NDArray[np.int64]) -> Part:
    """Where a row takes one label, an empty list is no label."""
    labels = [label for label in task.labels if label != UNTICKED]
    numbers = {task.labels.index(label): at for at, label in enumerate(labels)}
    return Task(task.name, labels), np.array([[numbers.get(target, NO_LABEL)] for target in targets.tolist()])
