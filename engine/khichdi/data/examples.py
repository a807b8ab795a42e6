"""Texts with their targets, which training and scoring both start from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.labels.targets import TaskTargets
from khichdi.data.tasks import MOST_ROWS, NO_LABEL, Task, TaskHead, heads_of, span_of

MOST_CHARACTERS = 200_000_000
SIZE_LIMIT = f"the limit of {MOST_ROWS:,} rows or {MOST_CHARACTERS:,} characters"


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    tasks: list[Task]
    targets: NDArray[np.int64]  # (texts, heads): the number of a class, or NO_LABEL
    text_column: str = "text"
    lines: Sequence[int] = ()  # where each text stands in its file
    notes: list[str] = field(default_factory=list)
    sources: Sequence[str] = ()  # each text's file or public set, if there are several
    weights: NDArray | None = None  # (texts,): how much each counts in training, above 0
    stands_for: NDArray | None = None  # (texts,): for how many rows of a stream, if they are no fair sample of it
    is_random: NDArray | None = None  # (texts,): whether it was drawn from that stream by chance
    groups: Sequence[str] = ()  # each text's thread or author, which no split may part; "" for none
    grouped_by: Sequence[str] = ()  # the columns that gave the groups, if nobody asked for them
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the file's other cells that were asked for
    header: Sequence[str] = ()  # all the file's columns, for messages

    @classmethod
    def without_tasks(cls, texts: list[str], **fields: Any) -> Self:
        return cls(texts, tasks=[], targets=np.empty((len(texts), 0), np.int64), **fields)

    def with_tasks(self, labelled: Sequence[TaskTargets]) -> Self:
        """In place of any that it has."""
        tasks = [task for task, _ in labelled]
        return replace(self, tasks=tasks, targets=np.hstack([targets for _, targets in labelled]))

    def with_notes(self, notes: Sequence[str]) -> Self:
        return replace(self, notes=[*self.notes, *notes])

    def subset(self, rows: NDArray[np.int64]) -> Self:
        def chosen(values: Sequence) -> list:
            return [values[row] for row in rows] if values else []

        return replace(
            self,
            texts=chosen(self.texts),
            targets=self.targets[rows],
            lines=chosen(self.lines),
            notes=[],
            sources=chosen(self.sources),
            weights=None if self.weights is None else self.weights[rows],
            stands_for=None if self.stands_for is None else self.stands_for[rows],
            is_random=None if self.is_random is None else self.is_random[rows],
            groups=chosen(self.groups),
            columns={name: chosen(cells) for name, cells in self.columns.items()},
        )

    @cached_property
    def heads(self) -> list[TaskHead]:
        return heads_of(self.tasks)

    @property
    def weights_in_stream(self) -> NDArray | None:
        """How much each row counts toward the classes' shares, and so toward a cut-off."""
        if self.weights is None or self.stands_for is None:
            return self.stands_for if self.weights is None else self.weights
        return self.weights * self.stands_for

    @property
    def has_labels(self) -> bool:
        return bool((self.targets != NO_LABEL).any())

    def has_labels_for(self, task: Task) -> bool:
        return bool((self.targets_of(task) != NO_LABEL).any())

    def targets_of(self, task: Task) -> NDArray[np.int64]:
        """(texts, the task's heads)"""
        return self.targets[:, span_of(self.tasks, task.name)]

    def columns_of(self, head: int) -> slice:
        """Where a head's classes stand among those of all heads."""
        start = sum(len(earlier.labels) for earlier in self.heads[:head])
        return slice(start, start + len(self.heads[head].labels))

    def counts(self, head: int) -> NDArray[np.int64]:
        """The rows of each of its classes."""
        targets = self.targets[:, head]
        return np.bincount(targets[targets != NO_LABEL], minlength=len(self.heads[head].labels))

    def commonest_classes(self, task: Task) -> list[int]:
        """For each of its heads."""
        heads = range(len(self.heads))[span_of(self.tasks, task.name)]
        return [self.commonest_class(head) for head in heads]

    def commonest_class(self, head: int) -> int:
        targets = self.targets[:, head]
        rows = np.flatnonzero(targets != NO_LABEL)
        weights = None if self.stands_for is None else self.stands_for[rows]
        return int(np.bincount(targets[rows], weights, minlength=1).argmax())


def is_too_large(*, rows: int, characters: int) -> bool:
    return rows > MOST_ROWS or characters > MOST_CHARACTERS
