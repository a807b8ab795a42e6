"""True or predicted labels by name, which is all that two systems with different lists of classes have in common."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.labels.spelling import key_of
from khichdi.data.tasks import NO_LABEL, Task, with_spans
from khichdi.errors import InputError, list_some
from khichdi.tables import fold_name, spell

_FRACTION = re.compile(r"0?\.\d+")


class Answers(NamedTuple):
    """One task's."""

    rows: list[list[str] | None]  # each row's one class, or its set of labels; None where there is no answer
    is_multi: bool
    probabilities: Mapping[str, NDArray] = {}  # by label, (rows,); if the system gives any
    judged: Sequence[str] = ()  # if the rows say nothing of a set's other labels

    @property
    def labels(self) -> list[str]:
        return sorted({label for labels in self.rows for label in labels or ()})


ByTask = Mapping[str, Answers]


def answers_of(tasks: Sequence[Task], classes: NDArray) -> dict[str, Answers]:
    """From class numbers, (rows, heads). A task with no answer at all is left out."""
    found = {}
    for task, span in with_spans(tasks):
        heads, is_given = judged_part(classes[:, span])
        if is_given.any():
            by_row = zip(task.labels_of(classes[:, span].clip(0)), is_given.tolist(), strict=True)
            rows = [list(map(spell, labels)) if given else None for labels, given in by_row]
            judged = [] if len(heads) == len(task.heads) else [spell(task.labels[head]) for head in heads]
            found[task.name] = Answers(rows, task.is_multi, judged=judged)
    return found


def judged_part(targets: NDArray) -> tuple[list[int], NDArray[np.bool_]]:
    """The heads of a task that its rows judge, and which rows judge all of those. targets: (rows, its heads).

    A public set may judge only some labels of a set. If sources differ in that, the commonest choice counts.
    """
    is_judged = targets != NO_LABEL
    is_labelled = is_judged.any(1)
    if is_judged[is_labelled].all():
        return list(range(targets.shape[1])), is_labelled
    choices, counts = np.unique(is_judged[is_labelled], axis=0, return_counts=True)
    heads = np.flatnonzero(choices[counts.argmax()]).tolist()
    return heads, is_judged[:, heads].all(1)


def for_tasks_of(truth: ByTask, answers: ByTask, name: str) -> dict[str, Answers]:
    """A system's answers, under the names of the true tasks. Where each side has one task, names do not count."""
    tasks = truth if len(truth) == len(answers) == 1 else answers
    by_name = dict(zip(map(fold_name, tasks), answers.values(), strict=True))
    paired = {task: by_name[fold_name(task)] for task in truth if fold_name(task) in by_name}
    if not paired:
        raise InputError(f"{name} predicts {', '.join(answers) or 'nothing'}, and the labels are of {', '.join(truth)}")
    for task, predicted in paired.items():
        _check_fit(truth[task], predicted, f"{name}, task {task}")
    return paired


def check_not_probabilities(true: Sequence[str], predicted: Sequence[str], name: str) -> None:
    """Against labels of 0 and 1 they would get a score, as a few of them round to those."""
    fractions = _fractions(predicted)
    if fractions and not _fractions(true):
        raise InputError(f"{name} has probabilities, such as {fractions[-1]}: give each row's predicted label instead")


def _fractions(labels: Sequence[str]) -> list[str]:
    return [key for key in map(key_of, labels) if _FRACTION.fullmatch(key)]


def _check_fit(true: Answers, predicted: Answers, name: str) -> None:
    if len(true.rows) != len(predicted.rows):
        raise InputError(f"{name}: there are {len(true.rows):,} labels and {len(predicted.rows):,} predictions")
    if predicted.is_multi and not true.is_multi:
        raise InputError(f"{name}: the predictions have several labels a row, and the true labels one")
    pairs = enumerate(zip(true.rows, predicted.rows, strict=True))
    blank = [at for at, (label, answer) in pairs if label is not None and answer is None]
    if blank:
        raise InputError(f"{name}: there is no prediction at position {list_some(blank)}: every labelled row needs one")
    labels, answers = true.labels, predicted.labels
    check_not_probabilities(labels, answers, name)
    if len(labels) > 1 and answers and set(map(key_of, labels)).isdisjoint(map(key_of, answers)):
        raise InputError(
            f"{name}: the predictions are {list_some(list(map(repr, answers)))}, and the labels "
            f"{list_some(list(map(repr, labels)))}: rename one side's (see --map and --map-pred)"
        )
