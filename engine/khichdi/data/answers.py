"""True or predicted labels by name, which is all that two systems with different lists of classes have in common."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from numpy.typing import NDArray

from khichdi.data.examples import key_of
from khichdi.data.label_sets import members_of
from khichdi.data.tasks import NO_LABEL, SetTask, Task, with_spans
from khichdi.errors import InputError, list_some
from khichdi.tables import fold_name, spell

_FRACTION = re.compile(r"0?\.\d+")


class Answers(NamedTuple):
    """One task's."""

    rows: list[list[str] | None]  # each row's one class, or its set of labels; None where there is no answer
    is_multi: bool

    @property
    def labels(self) -> list[str]:
        return sorted({label for own in self.rows for label in own or ()})


ByTask = Mapping[str, Answers]


def answers_of(tasks: Sequence[Task], classes: NDArray) -> dict[str, Answers]:
    """From class numbers, (rows, heads). A task with no answer at all is left out."""
    found = {}
    for task, span in with_spans(tasks):
        own, holds_sets = classes[:, span], isinstance(task, SetTask)
        if not (is_given := own[:, 0] != NO_LABEL).any():
            continue
        if task.is_multi:
            sets = [list(map(spell, each)) for each in task.labels_of(own)]
        else:
            by_class = [members_of(label) if holds_sets else [spell(label)] for label in task.labels]
            sets = [by_class[at] for at in own[:, 0].clip(0).tolist()]
        rows = [each if given else None for each, given in zip(sets, is_given.tolist(), strict=True)]
        found[task.name] = Answers(rows, task.is_multi or holds_sets)
    return found


def for_tasks_of(truth: ByTask, answers: ByTask, name: str) -> dict[str, Answers]:
    """A system's answers, under the names of the true tasks. Where each side has one task, names do not count."""
    theirs = {fold_name(task): own for task, own in answers.items()}
    if len(truth) == len(answers) == 1:
        theirs = dict(zip(map(fold_name, truth), answers.values(), strict=True))
    if not (paired := {task: theirs[fold_name(task)] for task in truth if fold_name(task) in theirs}):
        raise InputError(f"{name} predicts {', '.join(answers) or 'nothing'}, and the labels are of {', '.join(truth)}")
    for task, own in paired.items():
        _check_fit(truth[task], own, f"{name}, task {task}")
    return paired


def check_not_probabilities(true: Sequence[str], predicted: Sequence[str], name: str) -> None:
    """Against labels of 0 and 1 they would get a score, as a few of them round to those."""
    ours, theirs = ([key for key in map(key_of, each) if _FRACTION.fullmatch(key)] for each in (true, predicted))
    if theirs and not ours:
        raise InputError(f"{name} has probabilities, such as {theirs[-1]}: give each row's predicted label instead")


def _check_fit(true: Answers, predicted: Answers, name: str) -> None:
    if len(true.rows) != len(predicted.rows):
        raise InputError(f"{name}: there are {len(true.rows):,} labels and {len(predicted.rows):,} predictions")
    if predicted.is_multi and not true.is_multi:
        raise InputError(f"{name}: the predictions have several labels a row, and the true labels one")
    pairs = enumerate(zip(true.rows, predicted.rows, strict=True))
    if blank := [at for at, (label, answer) in pairs if label is not None and answer is None]:
        raise InputError(f"{name}: there is no prediction at position {list_some(blank)}: every labelled row needs one")
    ours, theirs = true.labels, predicted.labels
    check_not_probabilities(ours, theirs, name)
    if len(ours) > 1 and theirs and set(map(key_of, ours)).isdisjoint(map(key_of, theirs)):
        raise InputError(
            f"{name}: the predictions are {list_some(list(map(repr, theirs)))}, and the labels "
            f"{list_some(list(map(repr, ours)))}: rename one side's (see --map and --map-pred)"
        )
