"""Reading back a queue that `predict --queue` wrote and people filled in, as a table or as Label Studio's export.

Its rows are no fair sample of their stream. Each says how many rows it stands for, so that scores can allow for that.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.columns import last_key
from khichdi.data.examples import Examples
from khichdi.data.folds import FOLDS
from khichdi.data.gathering import Gathered
from khichdi.data.labels.column import LabelColumn
from khichdi.data.labels.sets import with_empty_sets
from khichdi.data.labels.slips import misspelt
from khichdi.data.labels.spelling import key_of, members_of, parted
from khichdi.data.tasks import NO_LABEL, Task
from khichdi.data.weights import number_in
from khichdi.errors import InputError, list_some
from khichdi.tables import Table, fold_name

TEXT, PICKED, STANDS_FOR = "text", "picked", "stands_for"  # columns
PREDICTED, PROBABILITY = "_pred", "_prob"  # after a task's name. A set of labels has a probability for each
TOP, RANDOM = "top", "random"  # how a row was picked
_LEAST_AT_RANDOM = 10  # rows of a class


@dataclass(frozen=True)
class Queue:
    name: str
    picked: str  # the column's name
    stands_for: str
    answers: Mapping[str, int]  # by task, the column that people filled in
    predicted: Mapping[str, str]  # by task, the name of the column of the model's answers
    with_sets: Sequence[str]  # the multi-label tasks

    @classmethod
    def of(cls, table: Table) -> Self | None:
        """None for any other table."""
        by_key = {last_key(table, at): name for at, name in enumerate(table.columns) if _is_imported(table, at)}
        if PICKED not in by_key or STANDS_FOR not in by_key:
            return None
        tasks = [key.removesuffix(PREDICTED) for key in by_key if key.endswith(PREDICTED)]
        answers = {task: at for task in tasks if (at := table.find(task)) is not None}
        with_sets = [task for task in tasks if task + PROBABILITY not in by_key and _has_label_columns(task, by_key)]
        predicted = {task: by_key[task + PREDICTED] for task in tasks}
        return cls(table.name, by_key[PICKED], by_key[STANDS_FOR], answers, predicted, with_sets)

    @property
    def marks(self) -> list[str]:
        """The columns whose cells `completed` needs."""
        return [self.picked, self.stands_for, *self.predicted.values()]

    def tasks_to_learn(self) -> list[str]:
        if not self.answers:
            raise self._unlabelled()
        return list(self.answers)

    def columns_for(self, tasks: Sequence[Task]) -> list[int | None]:
        """By name. A model's only task is also the queue's only task of its sort, whatever their names."""
        by_name = {fold_name(name): self.answers[name] for name in self.tasks_to_learn()}
        found = [by_name.get(fold_name(task.name)) for task in tasks]
        alike = [at for name, at in self.answers.items() if (name in self.with_sets) == tasks[0].is_multi]
        return [alike[0]] if found == [None] and len(alike) == 1 else found

    def for_training(self, gathered: Gathered) -> Gathered:
        """In the model's own spelling, which its clients expect, and without any task that people left blank."""
        rows, typed = gathered
        offered = self._offered(rows)
        columns = [column.spelled_as(offered) for column in typed]
        doubts = [doubt for column in columns for doubt in self._check_spelling(column, offered, rows.lines)]
        rows, columns = self.completed(Gathered(rows.with_notes(doubts), columns))
        return Gathered(rows, list(filter(_can_be_learned, columns)) or columns)

    def completed(self, gathered: Gathered) -> Gathered:
        """With how many rows each stands for. A harmless row with no set of labels has the empty set."""
        rows, columns = gathered
        counts = self._counts(rows)
        if not columns:
            return Gathered(replace(rows, stands_for=counts), columns)
        has_label = np.any([column.numbers != NO_LABEL for column in columns], axis=0)
        if not has_label.any():
            raise self._unlabelled()
        plain = [column for column in columns if not column.holds_sets]
        columns = [with_empty_sets(column, plain) if column.holds_sets else column for column in columns]

        is_random = np.array([key_of(cell) == RANDOM for cell in rows.columns[self.picked]])
        rows = replace(rows, is_random=is_random | _is_whole_stream(counts[is_random]))
        answers = self._answers(rows)
        is_spoken_for = is_random & np.isin(answers, answers[is_random & has_label])
        if counts[is_spoken_for].sum() <= counts[is_random].sum() / 2:
            doubt = (
                f"{self.name} has too few labelled random rows, "
                "so scores and cut-offs hold only for rows like its top ones"
            )
            return Gathered(replace(rows, is_random=np.zeros_like(is_random)).with_notes([doubt]), columns)
        for is_member in (is_random, ~is_random):
            counts[is_member] = _with_blank_rows(counts[is_member], has_label[is_member], answers[is_member])
        notes = [f"{self.name} is a queue: scores and cut-offs are for the whole stream that it was picked from"]
        notes += [note for column in columns if not column.holds_sets for note in _shares(column, counts, is_random)]
        return Gathered(replace(rows, stands_for=counts).with_notes(notes), columns)

    def _check_spelling(self, column: LabelColumn, offered: Sequence[str], lines: Sequence[int]) -> Iterator[str]:
        """A label that is nearly the model's is refused, unless it has the rows to be a class. Then it gets a note."""
        members = [members_of(written) if column.holds_sets else [written] for written in column.classes]
        for label in dict.fromkeys(chain.from_iterable(members)):
            meant = misspelt(label, offered)
            if meant is None:
                continue
            holders = [number for number, labels in enumerate(members) if label in labels]
            rows = np.flatnonzero(np.isin(column.numbers, holders))
            mend = f"if it means {meant!r}, correct it or give --map {shlex.quote(f'{label}={meant}')}"
            if len(rows) < FOLDS:
                where = list_some([lines[row] for row in rows.tolist()])
                raise InputError(f"{self.name}, row {where}: {label!r} is on too few rows to be a new class: {mend}")
            yield f"{self.name}: {label!r} is learned as a new class of {column.name}: {mend}"

    def _offered(self, rows: Examples) -> list[str]:
        """The labels that the model gave to any row."""
        offered: list[str] = []
        for task, name in self.predicted.items():
            cells = dict.fromkeys(rows.columns[name])
            offered += parted(cells) if task in self.with_sets else cells
        return offered

    def _answers(self, rows: Examples) -> NDArray[np.str_]:
        """The model's, to its first task of one label a row."""
        names = [name for task, name in self.predicted.items() if task not in self.with_sets]
        return np.array(rows.columns[names[0]] if names else [""] * len(rows.texts))

    def _unlabelled(self) -> InputError:
        return InputError(f"{self.name} has no label yet: fill some in, and save or export it again")

    def _counts(self, rows: Examples) -> NDArray[np.float64]:
        """A row that someone added stands for itself."""
        cells = rows.columns[self.stands_for]
        counts = np.array([number_in(cell or "1") for cell in cells])
        is_valid = np.isfinite(counts) & (counts >= 1)
        if not is_valid.all():
            row = int(is_valid.argmin())
            raise InputError(
                f"{self.name}, row {rows.lines[row]}: {STANDS_FOR} is {cells[row][:40]!r}: "
                "put back the number that `khichdi predict --queue` wrote"
            )
        return counts


def _is_whole_stream(random_counts: NDArray) -> bool:
    """Whether most of it is in the queue, so that no row was picked at another's cost."""
    return bool(len(random_counts) and random_counts.mean() < 2)


def _with_blank_rows(counts: NDArray, has_label: NDArray[np.bool_], answers: NDArray) -> NDArray:
    """Labelled rows also stand for blank ones: those with their answer, as people sort by that, and then any left."""
    counts = np.array(counts)
    total = counts.sum()
    for answer in np.unique(answers[has_label]):
        is_alike = answers == answer
        counts[is_alike] *= counts[is_alike].sum() / counts[is_alike & has_label].sum()
    return counts * total / counts[has_label].sum() if has_label.any() else counts


def _can_be_learned(column: LabelColumn) -> bool:
    return any(map(members_of, column.classes)) if column.holds_sets else bool(column.counts.any())


def _is_imported(table: Table, column: int) -> bool:
    return column not in table.fields or table.fields[column].keys[:-1] == ("data",)


def _has_label_columns(task: str, keys: Mapping[str, str]) -> bool:
    return any(key.startswith(f"{task}{PROBABILITY}_") for key in keys)


def _shares(column: LabelColumn, counts: NDArray, is_random: NDArray[np.bool_]) -> Iterator[str]:
    """The base rate of each class but the commonest."""
    totals = np.array([counts[column.numbers == number].sum() for number in range(len(column.classes))])
    for number in np.flatnonzero(totals):
        if number != totals.argmax():
            at_random = np.sum(is_random & (column.numbers == number))
            share = f"About {totals[number] / totals.sum():.1%} of that stream is {column.classes[number]!r}"
            doubt = f". That and its recall are rough, as {at_random or 'none'} of the random rows had it"
            yield share + doubt if at_random < _LEAST_AT_RANDOM else share
