"""What a model predicts. A task with several labels a row is, inside the engine, a yes-or-no task for each label."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, groupby
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from khichdi.data.labels.spelling import NONE
from khichdi.tables import spell

if TYPE_CHECKING:  # `--help` imports this module
    from numpy.typing import NDArray

NO_LABEL = -100  # what the losses ignore
MOST_ROWS = 2_000_000
MOST_CLASSES = 500
MOST_LABELS = 100  # of a task with several labels a row
PRESENT = 1  # the class of a `LabelTask` that says yes


@dataclass(frozen=True)
class Task:
    name: str
    labels: list[Any]
    most_classes: ClassVar[int] = MOST_CLASSES

    @property
    def group(self) -> str:
        """The task that a user sees."""
        return self.name


@dataclass(frozen=True)
class SetTask(Task):
    """A column as it is read, until `split_sets` parts it: each class is a set of labels, joined by commas."""

    most_classes: ClassVar[int] = MOST_ROWS


@dataclass(frozen=True)
class LabelTask(Task):
    """Whether a row has one label of the multi-label task `part_of`."""

    part_of: str
    in_matrix: bool = False  # whether `Classifier` was given, and so gives, an indicator matrix

    @classmethod
    def of(cls, group: str, label: Any, in_matrix: bool = False) -> Self:
        return cls(f"{group}:{spell(label)}", [f"not {spell(label)}", label], group, in_matrix)

    @property
    def group(self) -> str:
        return self.part_of


class Group(NamedTuple):
    """A task as a user sees it: one plain task, or the `LabelTask`s of one column."""

    name: str
    tasks: list[Task]
    at: slice  # where they stand among all tasks

    @property
    def is_multi(self) -> bool:
        return isinstance(self.tasks[0], LabelTask)

    @property
    def labels(self) -> list[Any]:
        return [task.labels[PRESENT] for task in self.tasks] if self.is_multi else self.tasks[0].labels

    def sets(self, classes: "NDArray") -> list[list[Any]]:
        """Each row's labels, of a multi-label task. classes: (rows, its tasks)."""
        labels = self.labels
        return [list(compress(labels, row)) for row in (classes == PRESENT).tolist()]

    def answers(self, classes: "NDArray") -> list[Any]:
        """Each row's class, or its labels as a file writes them. classes: (rows, its tasks), with no NO_LABEL."""
        if self.is_multi:
            return [",".join(map(spell, own)) or NONE for own in self.sets(classes)]
        return list(map(self.labels.__getitem__, classes[:, 0].tolist()))


def groups_of(tasks: Sequence[Task]) -> list[Group]:
    groups: list[Group] = []
    for name, run in groupby(tasks, lambda task: task.group):
        own, start = list(run), groups[-1].at.stop if groups else 0
        groups.append(Group(name, own, slice(start, start + len(own))))
    return groups
