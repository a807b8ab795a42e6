"""Labels from Python. Training takes them as given, while those for a model match its labels as a file's do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import Any, Self

import numpy as np

from khichdi.data.labels.spelling import check_not_continuous, key_of
from khichdi.data.labels.targets import TaskTargets, multi_label_task
from khichdi.data.tasks import MOST_CLASSES, NONE, Task
from khichdi.data.values import is_missing, values_in
from khichdi.errors import InputError, list_some

_SEVERAL = list | tuple | set | frozenset | np.ndarray  # what holds one row's labels


@dataclass(frozen=True)
class GivenLabels:
    """One task's."""

    name: str
    cells: Sequence[Any]  # for each row: a label, a collection of them, or a row of an indicator matrix

    @classmethod
    def of(cls, name: str, column: Any) -> Self:
        column = column.toarray() if hasattr(column, "toarray") else column
        shape: Sequence[int] = getattr(column, "shape", ())
        if len(shape) != 2 or shape[1] < 2:
            return cls(name, list(values_in(column, "labels")))
        given = cls(name, np.asarray(column).tolist())
        if not given.is_matrix:
            raise InputError(
                f"give one column of labels, not a table of shape {shape}, unless it is an indicator matrix of 0 and 1"
            )
        return given

    @cached_property
    def is_multi(self) -> bool:
        return any(isinstance(cell, _SEVERAL) for cell in self.cells)

    @cached_property
    def is_matrix(self) -> bool:
        """As for scikit-learn, rows of one length that hold only 0 and 1 are indicators, and no lists of labels."""
        widths = {len(cell) if isinstance(cell, list | tuple | np.ndarray) else 0 for cell in self.cells}
        if len(widths) != 1 or min(widths) < 2:
            return False
        return all(isinstance(value, Real | np.bool_) and value in (0, 1) for cell in self.cells for value in cell)

    def by_row(self, like: Sequence[Task] = ()) -> list[Collection[Any] | None]:
        """Each row's labels. A matrix has those of a task in `like` that is as wide, or else its columns' numbers."""
        if not self.is_matrix:
            return _rows(self.name, self.cells, is_multi=self.is_multi)
        width = len(self.cells[0])
        labels = next((task.labels for task in like if task.is_multi and len(task.labels) == width), range(width))
        return [list(compress(labels, ticks)) for ticks in self.cells]

    def as_targets(self, rows: Sequence[int], known: Task | None) -> TaskTargets:
        """Of these rows. A class that a known task lacks is added after those that it has."""
        cells = [self.cells[row] for row in rows]
        is_multi = known.is_multi if known else self.is_multi
        if is_multi and self.is_matrix:
            return _from_matrix(self.name, np.array(cells, np.int64), known)
        by_row = _rows(self.name, cells, is_multi=is_multi)
        if known and known.labels:
            by_row = _respelled(by_row, known.labels)
        found = {label for labels in by_row if labels for label in labels}
        if is_multi:
            task = _task_of_sets(self.name, found, known)
        else:
            if not known and not any(isinstance(label, str) for label in found):  # "1.1" is a code, as for scikit-learn
                check_not_continuous(self.name, found, len(cells))
            known_labels = known.labels if known else []
            task = Task(self.name, known_labels + in_order(found.difference(known_labels), self.name))
        return TaskTargets(task, task.targets(by_row))


def in_order(labels: set[Any], task: str) -> list[Any]:
    if len(labels) > MOST_CLASSES:
        raise InputError(f"{task} has {len(labels):,} different labels, and the limit is {MOST_CLASSES}")
    try:
        return sorted(labels)
    except TypeError:
        raise InputError(f"the labels of {task} mix strings and numbers: make them one or the other") from None


def _from_matrix(name: str, matrix: np.ndarray, known: Task | None) -> TaskTargets:
    width = matrix.shape[1]
    task = known or multi_label_task(name, range(width), in_matrix=True)
    if width != len(task.labels):
        raise InputError(f"the matrix has {width} columns, and {name} has {len(task.labels)} labels")
    return TaskTargets(task, matrix)


def _task_of_sets(name: str, found: set[Any], known: Task | None) -> Task:
    labels = in_order(found, name)
    if not known:
        return multi_label_task(name, labels)
    if found and found.isdisjoint(known.labels):
        raise InputError(f"no row has a label of {name} that the model knows: it has {list_some(known.labels)}")
    return known


def _respelled(rows: Sequence[Collection[Any] | None], known: Sequence[Any]) -> list[Collection[Any] | None]:
    """With the known label that each stands for, as 1 does for "1" and "Good " for "good". Blank ones are dropped."""
    by_key = {"": None} | {key_of(label): label for label in known}
    found = {label for labels in rows if labels for label in labels}
    meant = {label: label if label in known else by_key.get(key_of(label), label) for label in found}
    return [labels and [meant[label] for label in labels if meant[label] is not None] for labels in rows]


def _rows(task: str, cells: Sequence[Any], *, is_multi: bool) -> list[Collection[Any] | None]:
    if is_multi:
        return [None if is_missing(cell) else _as_set(cell, task) for cell in cells]
    return [None if label is None else (label,) for label in map(_as_label, cells)]


def _as_set(cell: Any, task: str) -> set[Any]:
    if not isinstance(cell, _SEVERAL):
        raise InputError(f"{task} has several labels a row, so give every row a list: [{cell!r}], not {cell!r}")
    return set(map(_as_label, cell)) - {None, NONE, ""}


def _as_label(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if is_missing(value):
        return None
    if not isinstance(value, str | int | float):
        raise InputError(f"a label must be a string, a number or a bool, not a {type(value).__name__}")
    return value
