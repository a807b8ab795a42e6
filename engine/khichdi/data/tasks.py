"""What a model predicts: tasks, as users see them, and the heads by which the engine learns them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

from khichdi.tables import spell

if TYPE_CHECKING:  # `--help` imports this module
    from numpy.typing import NDArray

NO_LABEL = -100  # the target of a row that has none, which the losses ignore
NONE = "none"  # how the empty set of labels is written
YES = 1  # the class of a yes-or-no head that gives a row its label
MOST_ROWS = 2_000_000
MOST_CLASSES = 500
MOST_LABELS = 100  # of a task with several labels a row


@dataclass(frozen=True)
class TaskHead:
    """One choice among classes. An output layer, a column of targets, a readout and a threshold are each for one."""

    name: str  # its task's, or TASK:LABEL
    labels: list[Any]  # of its classes
    task: str
    is_yes_or_no: bool = False  # whether it decides one label of a multi-label task

    @property
    def named_classes(self) -> Sequence[int]:
        """Those that a user can name. The "no" of a label has no name."""
        return [YES] if self.is_yes_or_no else range(len(self.labels))


@dataclass(frozen=True)
class Task:
    name: str
    labels: list[Any]
    is_multi: bool = False  # whether a row has any number of the labels, or just one
    in_matrix: bool = False  # whether `Classifier` was given, and so gives, an indicator matrix

    @cached_property
    def heads(self) -> list[TaskHead]:
        """One that chooses among the labels, or one for each label that says yes or no."""
        if not self.is_multi:
            return [TaskHead(self.name, self.labels, task=self.name)]
        return [
            TaskHead(f"{self.name}:{spell(label)}", [f"not {spell(label)}", label], task=self.name, is_yes_or_no=True)
            for label in self.labels
        ]

    @property
    def known_classes(self) -> list[Any]:
        """What a file's cells for this task are expected to hold."""
        return [*self.labels, NONE] if self.is_multi and self.labels else self.labels

    def targets(self, rows: Sequence[Collection[Any] | None]) -> "NDArray":
        """(rows, its heads). Each row has its labels as the task spells them, or None if it is not labelled.

        With several labels a row, any that the task lacks is passed over.
        """
        import numpy as np

        if self.is_multi:
            ticks = [[NO_LABEL if labels is None else label in labels for label in self.labels] for labels in rows]
            return np.array(ticks, np.int64).reshape(len(rows), len(self.labels))
        numbers = {label: number for number, label in enumerate(self.labels)}
        classes = [numbers[next(iter(labels))] if labels else NO_LABEL for labels in rows]
        return np.array(classes, np.int64).reshape(len(rows), 1)

    def row_counts(self, classes: "NDArray") -> dict[Any, int]:
        """How many rows have each of the known classes. classes: (rows, its heads), with no NO_LABEL."""
        counts = Counter(label for labels in self.labels_of(classes) for label in labels or [NONE])
        return {label: counts[label] for label in self.known_classes}

    def labels_of(self, classes: "NDArray") -> list[list[Any]]:
        """Each row's labels. classes: (rows, its heads), with no NO_LABEL."""
        if self.is_multi:
            return [list(compress(self.labels, row)) for row in (classes == YES).tolist()]
        return [[label] for label in self.answers(classes)]

    def answers(self, classes: "NDArray") -> list[Any]:
        """Each row's label, or its labels as a file writes them. classes: (rows, its heads), with no NO_LABEL."""
        if self.is_multi:
            return [",".join(map(spell, labels)) or NONE for labels in self.labels_of(classes)]
        return [self.labels[number] for number in classes[:, 0].tolist()]

    def probabilities(self, by_head: Sequence["NDArray"]) -> "NDArray":
        """(rows, labels), from each of its heads' (rows, classes)."""
        import numpy as np

        return np.column_stack([head[:, YES] for head in by_head]) if self.is_multi else by_head[0]

    def by_head(self, probabilities: "NDArray") -> list["NDArray"]:
        """The reverse of `probabilities`."""
        import numpy as np

        return [np.column_stack([1 - yes, yes]) for yes in probabilities.T] if self.is_multi else [probabilities]


def heads_of(tasks: Sequence[Task]) -> list[TaskHead]:
    return [head for task in tasks for head in task.heads]


def with_spans(tasks: Sequence[Task]) -> Iterator[tuple[Task, slice]]:
    """Each task, and where its heads stand among those of all."""
    start = 0
    for task in tasks:
        yield task, slice(start, start + len(task.heads))
        start += len(task.heads)


def span_of(tasks: Sequence[Task], name: str) -> slice:
    return next(span for task, span in with_spans(tasks) if task.name == name)
