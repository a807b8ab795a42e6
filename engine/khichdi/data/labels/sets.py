"""Several labels a row: which of a file's columns make multi-label tasks, and with what labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from khichdi.data.labels.column import LabelColumn
from khichdi.data.labels.harmless import says_harmless
from khichdi.data.labels.spelling import key_of, label_key, members_of, spellings_by_class
from khichdi.data.labels.targets import TaskTargets, multi_label_task
from khichdi.data.tasks import NO_LABEL, NONE, Task
from khichdi.errors import InputError, list_some

_YES_OR_NO = {"0", "1", "true", "false", "yes", "no"}


def for_training(columns: Sequence[LabelColumn], *, multi_label: bool | None) -> tuple[list[TaskTargets], list[str]]:
    """A task for each column, and notes.

    `--multi-label` asks for sets of all columns. If some have a row with several labels, the others stay plain.
    """
    names = [column.name for column in columns if column.holds_sets]
    notes: list[str] = []
    if multi_label:
        _refuse_yes_or_no(columns)
        names = [column.name for column in columns if column.joined_classes] or names
    elif names:
        notes += (
            f"{name} holds lists, so a row may have any number of labels (see --no-multi-label)" for name in names
        )
    elif multi_label is None:
        notes += _signs_of_sets(columns)
    labelled = []
    for column in columns:
        if column.name in names and column.classes:
            labelled.append(column.as_sets(multi_label_task(column.name, _commonest_spellings(column))))
        else:
            labelled.append(column.without_empty_lists().as_classes())
            if multi_label and column.classes:
                notes.append(f"No row has several labels for {column.name}, so it stays a task with one")
    return labelled, notes


def for_scoring(
    columns: Sequence[LabelColumn], tasks: Sequence[Task], *, keep_new_labels: bool
) -> tuple[list[TaskTargets], list[str]]:
    """Each column for its task, and notes. A label that a multi-label task lacks is added, or else left out."""
    labelled, notes = [], []
    for column, task in zip(columns, tasks, strict=True):
        if not task.is_multi:
            labelled.append(column.as_classes())
            continue
        known = set(map(key_of, task.labels))
        written = [column.classes[number] for number in np.flatnonzero(column.counts)]
        found = {label_key(label): label for cell in written for label in members_of(cell)}
        new = [label for key, label in found.items() if key not in known]
        listed = list_some(list(map(repr, new)))
        if keep_new_labels:
            task = replace(task, labels=[*task.labels, *new])
        elif new and known.isdisjoint(found):
            raise InputError(
                f"the rows share no label with the model's task {task.name!r}: they have {listed}, and it has "
                f"{list_some(list(map(repr, task.labels)))}. Rename their labels with --map OLD=NEW, once for each"
            )
        elif new:
            notes.append(f"Training had no {listed} for {task.name}, so that is left out of the scores")
        labelled.append(column.as_sets(task))
    return labelled, notes


def with_empty_sets(kinds: LabelColumn, verdicts: Sequence[LabelColumn]) -> LabelColumn:
    """People give the kinds of an abusive row, and leave blank those of a row that another column calls harmless."""
    is_harmless = np.zeros(len(kinds.numbers), np.bool_)
    for column in verdicts:
        harmless = [number for number, label in enumerate(column.classes) if says_harmless(key_of(label))]
        is_harmless |= np.isin(column.numbers, harmless)
    is_empty = is_harmless & (kinds.numbers == NO_LABEL)
    if not (kinds.counts.any() and is_empty.any()):
        return kinds
    keys = list(map(key_of, kinds.classes))
    classes = kinds.classes if NONE in keys else [*kinds.classes, NONE]
    return replace(kinds, classes=classes, numbers=np.where(is_empty, [*keys, NONE].index(NONE), kinds.numbers))


def _refuse_yes_or_no(columns: Sequence[LabelColumn]) -> None:
    if len(columns) > 1 and all(_YES_OR_NO.issuperset(map(key_of, column.classes)) for column in columns):
        raise InputError(
            f"{list_some([column.name for column in columns])} each say yes or no, and --multi-label is for a cell "
            "that lists labels: leave it out, and one model learns each column as a task"
        )


def _commonest_spellings(column: LabelColumn) -> list[str]:
    mentions = []
    for written, rows in zip(column.classes, column.counts.tolist(), strict=True):
        mentions += members_of(written) * rows
    return sorted(forms[0] for forms in spellings_by_class(mentions).values())


def _signs_of_sets(columns: Sequence[LabelColumn]) -> Iterator[str]:
    for column in columns:
        for example in column.joined_classes[:1]:
            yield f"{example!r} is one class of {column.name}: if it is several labels, give --multi-label"
