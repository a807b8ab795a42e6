"""A file's column of labels as it is read. Whether it makes a multi-label task may depend on other files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.labels.spelling import (
    UNTICKED,
    check_not_continuous,
    class_of,
    key_of,
    label_key,
    members_of,
    parted,
    spellings_by_class,
    words_key,
)
from khichdi.data.labels.targets import TaskTargets
from khichdi.data.tasks import MOST_CLASSES, NO_LABEL, Task
from khichdi.errors import InputError, list_some
from khichdi.tables import Table, spell


@dataclass(frozen=True)
class LabelColumn:
    name: str
    classes: list[Any]  # its different cells, with a model's labels first. Several labels are joined by commas
    numbers: NDArray[np.int64]  # (rows,): a place among the classes, or NO_LABEL
    holds_sets: bool = False

    @classmethod
    def of(cls, table: Table, task: Task, written: Sequence[str]) -> Self:
        """From each row's class. Its spellings are one class, with a note in the table."""
        known = task.known_classes
        written = _joined_as_known(written, known)
        spellings = spellings_by_class(written)
        if not known:
            check_not_continuous(f"{table.name}: {task.name}", spellings, len(written))
        if len(spellings) > MOST_CLASSES and not task.is_multi:
            raise InputError(
                f"{table.name}: {task.name} has {len(spellings):,} different labels, and the limit is {MOST_CLASSES}: "
                "is --label the right column?"
            )
        for forms in spellings.values():
            if len(forms) > 1:
                table.notes.append(f"{table.name}: {list_some(list(map(repr, forms)))} are one class of {task.name}")
        known_keys = list(map(key_of, known))
        new_keys = [key for key in sorted(spellings, key=spellings.__getitem__) if key not in known_keys]
        new = [spellings[key][0].strip() for key in new_keys]
        if known and new and not task.is_multi:
            table.notes.append(
                f"{table.name}: training had no {list_some(list(map(repr, new)))} for {task.name}. "
                "Such rows are scored, though it was not learned"
            )
        number_of = {key: number for number, key in enumerate([*known_keys, *new_keys])}
        numbers = [number_of.get(label_key(label), NO_LABEL) for label in written]
        return cls(task.name, [*known, *new], np.array(numbers, np.int64), holds_sets=task.is_multi)

    @classmethod
    def absent(cls, task: Task, rows: int) -> Self:
        return cls(task.name, task.known_classes, np.full(rows, NO_LABEL), holds_sets=task.is_multi)

    @classmethod
    def end_to_end(cls, task: Task, parts: Sequence[Self], notes: list[str]) -> Self:
        """Several sources' columns for one task. A class keeps its first spelling, and any other gets a note."""
        known = task.known_classes
        spellings: dict[str, str] = {}
        for part in parts:
            for label in part.classes[len(known) :]:
                first = spellings.setdefault(key_of(label), label)
                if first != label:
                    notes.append(f"{first!r} and {label!r} are one class of {task.name}")
        new = sorted(spellings.values())
        if len(new) > MOST_CLASSES and not task.is_multi:
            raise InputError(
                f"{task.name} has {len(new):,} different labels, and the limit is {MOST_CLASSES}: see --map"
            )
        number_of = {key_of(label): number for number, label in enumerate(new, start=len(known))}
        numbers = []
        for part in parts:
            by_class = [*range(len(known)), *(number_of[key_of(label)] for label in part.classes[len(known) :])]
            numbers.append(part._by_row(np.array([*by_class, NO_LABEL])))
        return cls(task.name, [*known, *new], np.concatenate(numbers), holds_sets=task.is_multi)

    @property
    def counts(self) -> NDArray[np.int64]:
        """The rows of each class."""
        return np.bincount(self.numbers[self.numbers != NO_LABEL], minlength=len(self.classes))

    @property
    def joined_classes(self) -> list[Any]:
        """Those that read as several labels."""
        return [written for written in self.classes if len(parted([written])) > 1]

    def spelled_as(self, labels: Sequence[str]) -> Self:
        """With each label that people typed for one of these spelled as that is. For a column that no model knows."""
        by_words = {words_key(label): label for label in labels}

        def respelled(written: str) -> str:
            typed = parted([written]) if self.holds_sets else [written]
            return class_of([by_words.get(words_key(label), label) for label in typed] or [written])

        typed = replace(self, classes=list(map(respelled, self.classes)))
        return self.end_to_end(Task(self.name, [], is_multi=self.holds_sets), [typed], notes=[])

    def without_empty_lists(self) -> Self:
        """Where a row takes one label, an empty list is no label."""
        classes = [label for label in self.classes if label != UNTICKED]
        number_of = {label: number for number, label in enumerate(classes)}
        by_class = [number_of.get(label, NO_LABEL) for label in self.classes]
        return replace(self, classes=classes, numbers=self._by_row(np.array([*by_class, NO_LABEL])))

    def as_classes(self) -> TaskTargets:
        """With one label a row."""
        return TaskTargets(Task(self.name, self.classes), self.numbers[:, None])

    def as_sets(self, task: Task) -> TaskTargets:
        """For a multi-label task, whose labels match in any spelling."""
        by_key = replace(task, labels=list(map(key_of, task.labels)))
        sets = [set(map(label_key, members_of(written))) for written in self.classes]
        return TaskTargets(task, self._by_row(by_key.targets([*sets, None])))

    def _by_row(self, by_class: NDArray) -> NDArray:
        """by_class: (classes + 1, ...), of which the last is for a row with no label."""
        return by_class[np.where(self.numbers == NO_LABEL, -1, self.numbers)]


def _joined_as_known(written: Sequence[str], known: Sequence[Any]) -> Sequence[str]:
    """For a model that has `not-abusive` and no `not abusive`, they are one class."""
    known_keys = set(map(key_of, known))
    by_words = {words_key(label): spell(label) for label in known}
    mended = {
        label: by_words[words_key(label)]
        for label in (set(written) if known else ())
        if label_key(label) not in known_keys and words_key(label) in by_words
    }
    return [mended.get(label, label) for label in written] if mended else written
