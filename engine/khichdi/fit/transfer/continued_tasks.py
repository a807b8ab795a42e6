"""Which task of a starting model each new task continues."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.labels.harmless import says_harmful, says_harmless, says_no
from khichdi.data.labels.spelling import key_of
from khichdi.data.tasks import NO_LABEL, Task, TaskHead
from khichdi.errors import InputError, list_some
from khichdi.fit.data import TrainingData
from khichdi.model.model import Model

_NARROW_SPREAD = 1.0  # of the log-odds: about that of rows whose probabilities all lie between 0.15 and 0.85
_CLEAR_MAJORITY = 0.8
_SURE_LOG_ODDS = 1.0


class Continued(NamedTuple):
    """A head of the starting model."""

    head: TaskHead
    classes: list[int]  # for each new class, the number of the one that it continues
    first_column: int  # of this head, among the starting model's classes of all heads

    @property
    def columns(self) -> list[int]:
        return [self.first_column + number for number in self.classes]


def continued_by(
    head: TaskHead, targets: NDArray[np.int64], source_heads: Sequence[TaskHead], source_logits: NDArray
) -> Continued | None:
    """targets: (rows,). source_logits: (rows, the source's classes of all heads)."""
    return _with_same_labels(head, source_heads) or _with_same_meaning(head, targets, source_heads, source_logits)


def notes_on(head: TaskHead, continued: Continued | None, source_heads: Sequence[TaskHead]) -> Iterator[str]:
    if not continued:
        offered = "; ".join(f"{other.name}: {list_some(list(map(repr, other.labels)))}" for other in source_heads)
        yield f"{head.name} is learned anew: no one task of the starting model has its labels ({offered})"
        return
    old_head = continued.head
    pairs = [(label, old_head.labels[number]) for label, number in zip(head.labels, continued.classes, strict=True)]
    if any(key_of(new) != key_of(old) for new, old in pairs):
        taken = " and ".join(f"{new!r} for its {old!r}" for new, old in pairs)
        yield f"{head.name} continues the starting model, with {taken}. If that is wrong, rename the labels with --map"
    elif old_head.name != head.name:
        yield f"{head.name} starts from the starting model's {old_head.name}, which has the same labels"
    lost = [repr(label) for number, label in enumerate(old_head.labels) if number not in continued.classes]
    if lost:
        yield f"{head.name} has no row of {list_some(lost)}, so the new model never predicts that"


def with_continued_names(data: TrainingData, source: Model) -> TrainingData:
    """Each task named as the source's of the same classes, so that the new model can take the old one's place."""
    tasks = _renamed(data.examples.tasks, source.tasks)
    dev = data.dev
    if dev:  # it may have classes that training lacks
        pairs = zip(tasks, dev.tasks, strict=True)
        dev = replace(dev, tasks=[replace(task, labels=dev_task.labels) for task, dev_task in pairs])
    new_names = {given.name.casefold(): task.name for given, task in zip(data.examples.tasks, tasks, strict=True)}
    return replace(data, examples=replace(data.examples, tasks=tasks), dev=dev, new_task_names=new_names)


def _renamed(tasks: Sequence[Task], source_tasks: Sequence[Task]) -> list[Task]:
    classes = [frozenset(map(key_of, task.labels)) for task in tasks]
    taken = {task.name for task in tasks}
    renamed = []
    for task, keys in zip(tasks, classes, strict=True):
        names = [old.name for old in source_tasks if set(map(key_of, old.labels)) == keys]
        is_clear = len(names) == 1 and classes.count(keys) == 1 and names[0] not in taken
        renamed.append(replace(task, name=names[0]) if is_clear else task)
    return renamed


def _with_same_labels(head: TaskHead, source_heads: Sequence[TaskHead]) -> Continued | None:
    """Of several that have all its labels, only one of the same name counts."""
    wanted = list(map(key_of, head.labels))
    found, first_column = {}, 0
    for other in source_heads:
        keys = list(map(key_of, other.labels))
        if set(wanted) <= set(keys):
            found[other.name] = Continued(other, [keys.index(key) for key in wanted], first_column)
        first_column += len(keys)
    return found.popitem()[1] if len(found) == 1 else found.get(head.name)


def _with_same_meaning(
    head: TaskHead, targets: NDArray[np.int64], source_heads: Sequence[TaskHead], source_logits: NDArray
) -> Continued | None:
    """A filter with a harmless class and a harmful one is continued by such a task, whatever its names for them."""
    old_head = source_heads[0]
    if len(source_heads) > 1 or not len(old_head.labels) == len(head.labels) == 2:
        return None
    old_harmless, harmless = _named_harmless(old_head), _named_harmless(head)
    if old_harmless is None:
        return None
    if harmless is None:
        harmless = _beside_named_harmful(head)
    logits = source_logits[targets != NO_LABEL]
    harm_log_odds = logits[:, 1 - old_harmless] - logits[:, old_harmless]
    if harmless is None and harm_log_odds.std() < _NARROW_SPREAD:  # the rows cannot show which class is which
        harmless = _likely_harmless(head, targets, harm_log_odds)
        if harmless is None and all(key_of(label).isdecimal() for label in head.labels):
            harmful_name, harmless_name = old_head.labels[1 - old_harmless], old_head.labels[old_harmless]
            raise InputError(
                f"cannot tell whether {head.labels[0]} or {head.labels[1]} means {harmful_name!r}, as the starting "
                f"model scores these rows alike: rename them to {harmful_name!r} and {harmless_name!r} (see --map)"
            )
    if harmless is None:
        return None
    return Continued(old_head, [0, 1] if harmless == old_harmless else [1, 0], first_column=0)


def _named_harmless(head: TaskHead) -> int | None:
    named = [number for number, label in enumerate(head.labels) if says_harmless(key_of(label))]
    return named[0] if len(named) == 1 else None


def _beside_named_harmful(head: TaskHead) -> int | None:
    others = [number for number, label in enumerate(head.labels) if not says_harmful(key_of(label))]
    return others[0] if len(others) == 1 else None


def _likely_harmless(head: TaskHead, targets: NDArray[np.int64], harm_log_odds: NDArray) -> int | None:
    """Real traffic is mostly harmless. Names such as 0 and 1 say nothing, as data sets use them both ways."""
    for number, label in enumerate(head.labels):
        if says_no(key_of(label)):
            return number
    counts = np.bincount(targets[targets != NO_LABEL])
    is_from_the_top = harm_log_odds.mean() > _SURE_LOG_ODDS  # where either class may be the larger
    if is_from_the_top or counts.max() < _CLEAR_MAJORITY * counts.sum():
        return None
    return int(counts.argmax())
