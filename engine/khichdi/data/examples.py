"""Texts with a label for each of some tasks, from a user's file or from memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data import columns
from khichdi.data.labels import label_key, spellings_by_class
from khichdi.data.tables import Row, Table, open_table, spell
from khichdi.data.tables.table import LONGEST_TEXT
from khichdi.errors import InputError
from khichdi.settings import Layout
from khichdi.text.damage import repaired

NO_LABEL = -100  # what the losses ignore
MOST_ROWS = 2_000_000
MOST_CHARACTERS = 200_000_000
MOST_CLASSES = 500


@dataclass(frozen=True)
class Task:
    name: str
    labels: list[Any]


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    tasks: list[Task]
    targets: NDArray[np.int64]  # (texts, tasks): a place in the task's labels, or NO_LABEL
    text_column: str = "text"
    lines: Sequence[int] = ()  # where each text stands in its file
    notes: list[str] = field(default_factory=list)

    @property
    def has_labels(self) -> bool:
        return bool((self.targets != NO_LABEL).any())

    def subset(self, rows: NDArray[np.int64]) -> Self:
        lines = [self.lines[row] for row in rows] if self.lines else ()
        return type(self)([self.texts[row] for row in rows], self.tasks, self.targets[rows], self.text_column, lines)

    def columns_of(self, task: int) -> slice:
        """Where a task's classes stand among those of all tasks."""
        start = sum(len(each.labels) for each in self.tasks[:task])
        return slice(start, start + len(self.tasks[task].labels))

    def counts(self, task: int) -> NDArray[np.int64]:
        targets = self.targets[:, task]
        return np.bincount(targets[targets != NO_LABEL], minlength=len(self.tasks[task].labels))


def read_examples(path: Path, layout: Layout, text: str | None, labels: Sequence[str]) -> Examples:
    """A training file. Its label columns become the tasks."""
    names = [text or "text", *(labels or ["label"])]
    with open_table(path, layout, names=names, labelled=True) as table:
        given = [columns.named_column(table, name, "--label") for name in labels]
        usual = [] if labels or (at := table.find("label")) is None else [at]
        text_at = columns.text_column(table, text, taken=given or usual)
        places = columns.label_columns(table, labels, text_at)
        unnamed = {at: "label" if len(places) == 1 else f"label{at + 1}" for at in places}
        tasks = [
            Task(table.columns[at] if table.has_header and table.columns[at] else unnamed[at], []) for at in places
        ]
        if len({task.name for task in tasks}) < len(tasks):
            raise InputError(f"{table.name}: two label columns have one name: rename one")
        return gather(table, text_at, list(zip(tasks, places, strict=True)))


def read_like(
    path: Path, layout: Layout, text: str | None, labels: Sequence[str], *, tasks: Sequence[Task], text_column: str
) -> Examples:
    """A dev or test file for these tasks. A label that they lack is added after their own.

    `labels` name the columns, one for each task. A task whose column is absent has no labelled row.
    """
    names = ["text", text, text_column, *labels, *(task.name for task in tasks)]
    with open_table(path, layout, names=names, labelled=True) as table:
        own = {task.name: table.find(task.name) for task in tasks}
        given = [columns.named_column(table, name, "--label") for name in labels]
        taken = {at for at in [*own.values(), *given] if at is not None}
        text_at = columns.text_column(table, text, [text_column], taken)
        places: list[int | None]
        if given and set(given) <= set(own.values()):
            places = [at if at in given else None for at in own.values()]
        elif len(given) == len(tasks):
            places = list(given)
        elif given:
            raise InputError(f"give --label once for each task, in this order: {', '.join(own)}")
        else:
            places = [
                columns.column_of_task(table, t.name, list(map(spell, t.labels)), {text_at, *taken}) for t in tasks
            ]
        if all(at is None for at in places):
            raise InputError(
                f"{table.name} has no column {' or '.join(map(repr, own))}; it was read with the columns "
                f"{list_some(list(map(repr, table.columns)), 10)}: see --label, --separator and --header"
            )
        return gather(table, text_at, list(zip(tasks, places, strict=True)))


def read_texts(path: Path, layout: Layout, text_column: str, text: str | None = None) -> Examples:
    """A file's texts alone, with no task."""
    with open_table(path, layout, names=["text", text, text_column]) as table:
        return gather(table, columns.text_column(table, text, [text_column]), [])


def text_of(table: Table, row: Row, column: int) -> str:
    text = spell(row.cells[column])
    if len(text) > LONGEST_TEXT:
        raise InputError(f"{table.where(row)}: a text of {len(text):,} characters; the limit is {LONGEST_TEXT:,}")
    return repaired(text) if table.repair else text


def list_some(items: Sequence[object], most: int = 5) -> str:
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def _within_limits(table: Table, text_at: int) -> Iterator[tuple[Row, str]]:
    characters = 0
    for count, row in enumerate(table.rows):
        text = text_of(table, row, text_at)
        characters += len(text)
        if count == MOST_ROWS or characters > MOST_CHARACTERS:
            raise InputError(
                f"{table.name} is over the limit of {MOST_ROWS:,} rows or {MOST_CHARACTERS:,} characters: use a sample"
            )
        yield row, text


def gather(table: Table, text_at: int, places: Sequence[tuple[Task, int | None]]) -> Examples:
    """`places` has each task, with the labels that it is known to have, and its column."""
    texts, lines, cells = [], [], []
    for row, text in _within_limits(table, text_at):
        texts.append(text)
        lines.append(row.line)
        cells.append([spell(None if at is None else row.cells[at]) for _, at in places])
    if not texts:
        raise InputError(f"{table.name} has no rows under its header")
    tasks, targets = [], []
    for (known, at), written in zip(places, zip(*cells, strict=True), strict=True):
        task, numbers = _number_labels(table, known, written)
        tasks.append(task)
        targets.append([numbers.get(label_key(label), NO_LABEL) for label in written])
        blank = [line for line, target in zip(lines, targets[-1], strict=True) if target == NO_LABEL]
        if at is None:
            table.notes.append(f"{table.name}: no column is read for the task {task.name}")
        elif blank:
            where = f"{table.unit} {list_some(blank)}"
            table.notes.append(f"{table.name}: column {task.name} has no label in {where}: left out of that task")
    text_column = table.columns[text_at] if table.has_header else "text"
    return Examples(
        texts, tasks, np.array(targets, np.int64).reshape(-1, len(texts)).T, text_column, lines, table.notes
    )


def key_of(label: object) -> str:
    """Equal for a model's label and for any way in which a file may write it."""
    return label_key(spell(label))


def _number_labels(table: Table, known: Task, written: Sequence[str]) -> tuple[Task, Mapping[str, int]]:
    """The task with every label that is written, and each label's number by its key."""
    spellings = spellings_by_class(written)
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            f"{table.name}: {known.name} has {len(spellings):,} different labels, and the limit is {MOST_CLASSES}: "
            "is --label the right column?"
        )
    known_keys = list(map(key_of, known.labels))
    new = {
        key: spellings[key][0].strip() for key in sorted(spellings, key=spellings.__getitem__) if key not in known_keys
    }
    for forms in spellings.values():
        if len(forms) > 1:
            table.notes.append(f"{table.name}: {list_some(list(map(repr, forms)))} are one class of {known.name}")
    if known.labels and new:
        listed = list_some(list(map(repr, new.values())))
        table.notes.append(f"{table.name}: training had no {listed} for {known.name}, so no such row can be right")
    return Task(known.name, [*known.labels, *new.values()]), {key: at for at, key in enumerate([*known_keys, *new])}
