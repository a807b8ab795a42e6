"""Texts with a label for each of some tasks, from a user's file or from memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data import columns
from khichdi.data.labels.cells import Answers, LabelCells
from khichdi.data.labels.spelling import (
    LabelMap,
    check_not_continuous,
    class_of,
    indicators_in,
    label_key,
    labels_in,
    spellings_by_class,
)
from khichdi.data.tasks import MOST_CLASSES, MOST_ROWS, NO_LABEL, SetTask, Task, TaskHead, heads_of, span_of
from khichdi.data.texts import texts_in
from khichdi.data.weights import weight_of
from khichdi.errors import InputError, list_some
from khichdi.settings import Layout
from khichdi.tables import Row, Table, open_table, spell

MOST_CHARACTERS = 200_000_000
LabelColumns = Sequence[str] | Mapping[str, str]  # the columns, or each task's column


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
    groups: Sequence[str] = ()  # each text's thread or author, which no split may part; "" for none
    grouped_by: Sequence[str] = ()  # the columns that gave the groups, if nobody asked for them
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the file's other cells that were asked for
    header: Sequence[str] = ()  # all the file's columns, for messages

    @cached_property
    def heads(self) -> list[TaskHead]:
        return heads_of(self.tasks)

    @property
    def has_labels(self) -> bool:
        return bool((self.targets != NO_LABEL).any())

    def subset(self, rows: NDArray[np.int64]) -> Self:
        def own(values: Sequence) -> Any:
            return [values[row] for row in rows] if values else values[:]

        each_row = {name: own(getattr(self, name)) for name in ("texts", "lines", "sources", "groups")}
        kept = {name: own(cells) for name, cells in self.columns.items()}
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, **each_row, targets=self.targets[rows], notes=[], weights=weights, columns=kept)

    def targets_of(self, task: Task) -> NDArray[np.int64]:
        """(texts, the task's heads)"""
        return self.targets[:, span_of(self.tasks, task.name)]

    def columns_of(self, head: int) -> slice:
        """Where a head's classes stand among those of all heads."""
        start = sum(len(earlier.labels) for earlier in self.heads[:head])
        return slice(start, start + len(self.heads[head].labels))

    def has_labels_for(self, task: Task) -> bool:
        return bool((self.targets_of(task) != NO_LABEL).any())

    def commonest_classes(self, task: Task) -> list[int]:
        """For each of its heads."""
        return [
            int(np.bincount(column[column != NO_LABEL], minlength=1).argmax()) for column in self.targets_of(task).T
        ]

    def counts(self, head: int) -> NDArray[np.int64]:
        targets = self.targets[:, head]
        return np.bincount(targets[targets != NO_LABEL], minlength=len(self.heads[head].labels))


def read_examples(
    path: Path | Table,
    layout: Layout,
    text: str | None,
    labels: LabelColumns,
    maps: Sequence[LabelMap] = (),
    *,
    weight: str | None = None,
    group: str | None = None,
    kept: Sequence[str] = (),
    multi_label: bool | None = False,
    find_groups: bool = False,
) -> Examples:
    """A training file. Its label columns become the tasks. If `multi_label` is None, a column's lists decide.

    With `find_groups`, the cells of any column that names a thread or an author are kept too.
    """
    wanted = _columns_in(labels)
    names = [text or "text", *(wanted or ["label"])]
    with open_table(path, layout, names=[*names, weight, group], labelled=True) as table:
        given = [columns.named_column(table, name, "--label") for name in wanted]
        usual = [] if labels or (at := table.find("label")) is None else [at]
        roles = {role: name for role, name in {"weight": weight, "group": group}.items() if name is not None}
        role_at = {role: columns.named_column(table, name, f"--{role}") for role, name in roles.items()}
        taken = list(role_at.values())
        text_at = columns.text_column(table, text, taken=taken + (given or [*usual, *columns.answer_columns(table)]))
        places = columns.label_columns(table, wanted, text_at, taken)
        for role in (role for role, at in role_at.items() if at in (text_at, *places)):
            raise InputError(f"{table.name}: column {roles[role]!r} cannot be both the {role} and a text or a label")
        names = [_task_name(table, at, is_given=bool(given), is_alone=len(places) == 1) for at in places]
        names, places = (list(labels), given) if labels and isinstance(labels, Mapping) else (names, places)
        if len(set(names)) < len(names):
            raise InputError(f"{table.name}: two label columns have one name: rename one")
        kind = SetTask if multi_label else Task
        tasks = [(kind(name, []), at) for name, at in zip(names, places, strict=True)]
        kept = [*kept, *filter(None, [group])]
        if find_groups and not group:
            kept += columns.group_columns(table, {text_at, *places, *taken})
        rows = gather(
            table,
            text_at,
            tasks,
            maps,
            role_at.get("weight"),
            kept,
            label_names=layout.label_names,
            find_sets=multi_label is None,
        )
        return replace(rows, groups=rows.columns[group]) if group else rows


def read_like(
    path: Path | Table,
    layout: Layout,
    text: str | None,
    labels: LabelColumns,
    maps: Sequence[LabelMap] = (),
    *,
    tasks: Sequence[Task],
    text_column: str,
    kept: Sequence[str] = (),
) -> Examples:
    """A dev or test file for these tasks. A label that they lack is added after their own.

    `labels` name the columns, one for each task. A task whose column is absent has no labelled row.
    """
    names = ["text", text, text_column, *_columns_in(labels), *(task.name for task in tasks)]
    with open_table(path, layout, names=names, labelled=True) as table:
        own = {task.name: table.find(task.name) for task in tasks}
        given = [columns.named_column(table, name, "--label") for name in _columns_in(labels)]
        taken = {at for at in [*own.values(), *given] if at is not None}
        text_at = columns.text_column(table, text, [text_column], taken)
        places: list[int | None]
        if given and isinstance(labels, Mapping):
            places = list(map(dict(zip(labels, given, strict=True)).get, own))
        elif given and set(given) <= set(own.values()):
            places = [at if at in given else None for at in own.values()]
        elif len(given) == len(tasks):
            places = list(given)
        elif given:
            raise InputError(f"give --label once for each task, in this order: {', '.join(own)}")
        else:
            places = [
                columns.column_of_task(table, task.name, list(map(key_of, task.labels)), {text_at, *taken}, maps)
                for task in tasks
            ]
        if all(at is None for at in places):
            raise InputError(
                f"{table.name} has no column {' or '.join(map(repr, own))}, and none with the model's labels. It has "
                f"{list_some(list(map(repr, table.columns)), 10)}: see --label, --map, --separator and --header"
            )
        found = list(zip(tasks, places, strict=True))
        return gather(table, text_at, found, maps, kept=kept, label_names=layout.label_names)


def read_texts(path: Path | Table, layout: Layout, text_column: str, text: str | None = None) -> Examples:
    """A file's texts alone, with no task."""
    with open_table(path, layout, names=["text", text, text_column]) as table:
        return gather(table, columns.text_column(table, text, [text_column]), [])


def _columns_in(labels: LabelColumns) -> list[str]:
    return list(labels.values() if isinstance(labels, Mapping) else labels)


def _task_name(table: Table, column: int, *, is_given: bool, is_alone: bool) -> str:
    """The column's name, unless that is only a tool's word for where it keeps labels."""
    if (nested := table.fields.get(column)) and nested.question:
        return nested.question
    if not is_given and (nested or column in columns.answer_columns(table)):
        return "label"
    if table.has_header and table.columns[column]:
        return table.columns[column]
    return "label" if is_alone else f"label{column + 1}"


def _within_limits(table: Table, text_at: int) -> Iterator[tuple[Row, str]]:
    characters = 0
    for count, (row, text) in enumerate(texts_in(table, text_at)):
        characters += len(text)
        if count == MOST_ROWS or characters > MOST_CHARACTERS:
            raise InputError(
                f"{table.name} is over the limit of {MOST_ROWS:,} rows or {MOST_CHARACTERS:,} characters: use a sample"
            )
        yield row, text


def gather(
    table: Table,
    text_at: int,
    places: Sequence[tuple[Task, int | None]],
    maps: Sequence[LabelMap] = (),
    weight_at: int | None = None,
    kept: Sequence[str] = (),
    *,
    label_names: bool | None = None,
    find_sets: bool = False,
) -> Examples:
    """`places` has each task, with the labels that it is known to have, and its column. A row of weight 0 is absent.

    The cells of the `kept` columns come along, as far as the table has them. With `find_sets`, a task whose
    column lists sets of labels becomes a `SetTask`.
    """
    kept_at = {name: at for name in kept if (at := columns.find_column(table, name)) is not None}
    others: dict[str, list[str]] = {name: [] for name in kept_at}
    readers = [None if at is None else LabelCells(table, at, task, maps, label_names) for task, at in places]
    answers: dict[LabelCells, list[Answers]] = {reader: [] for reader in readers if reader}
    texts, lines, weights = [], [], []
    for row, text in _within_limits(table, text_at):
        given = [(reader, reader.answers(row)) for reader in answers]
        if weight_at is not None:
            has_label = any(reader.has_label(row.line, cells) for reader, cells in given)
            if not (weight := weight_of(table, row, weight_at, has_label=has_label)):
                continue
            weights.append(weight)
        texts.append(text)
        lines.append(row.line)
        for earlier, (_, cells) in zip(answers.values(), given, strict=True):
            earlier.append(cells)
        for name, column in kept_at.items():
            others[name].append(spell(table.cell(row, column)).strip())
    if not texts:
        raise InputError(f"{table.name} has no rows {'under its header' if weight_at is None else 'of weight over 0'}")
    tasks, targets = [], []
    for (wanted, _), reader in zip(places, readers, strict=True):
        has_sets = find_sets and reader and reader.expect_sets(lines, answers[reader])
        known = SetTask(wanted.name, wanted.labels) if has_sets else wanted
        written = list(map(class_of, map(reader.agreed, lines, answers[reader]))) if reader else [""] * len(texts)
        task, numbers = _number_labels(table, known, written)
        tasks.append(task)
        targets.append([numbers.get(label_key(label), NO_LABEL) for label in written])
        if not reader:
            table.notes.append(f"{table.name}: no column is read for the task {task.name}")
            continue
        table.notes += reader.notes()
        noted = {*reader.lines.get("rejected", ()), *reader.lines.get("tied", ())}
        if blank := [line for line, label in zip(lines, written, strict=True) if not label and line not in noted]:
            where = f"{table.unit} {list_some(blank)}"
            table.notes.append(f"{table.name}: column {task.name} has no label in {where}: left out of that task")
    _check_labels_are_shared(table.name, [known for known, _ in places], tasks, targets)
    text_column = columns.last_key(table, text_at) if table.has_header else "text"
    by_row = np.array(targets, np.int64).reshape(-1, len(texts)).T
    rows = Examples(texts, tasks, by_row, text_column, lines, table.notes, columns=others, header=table.columns)
    return rows if weight_at is None else replace(rows, weights=np.array(weights))


def _check_labels_are_shared(
    name: str, known: Sequence[Task], found: Sequence[Task], targets: Sequence[Sequence[int]]
) -> None:
    """Scores on rows that have none of the model's labels would all be zero."""
    if any(0 <= target < len(task.labels) for task, own in zip(known, targets, strict=True) for target in set(own)):
        return
    for task, own in zip(known, found, strict=True):
        if task.labels and not isinstance(task, SetTask) and (new := own.labels[len(task.labels) :]):
            theirs, ours = (list_some([repr(spell(label)) for label in labels]) for labels in (new, task.labels))
            raise InputError(
                f"{name} shares no label with the model: it has {theirs}, and the model has {ours}. "
                "Rename the file's labels with --map OLD=NEW, once for each"
            )


def key_of(label: object) -> str:
    """Equal for a model's label and for any way in which a file may write it."""
    labels = None if indicators_in(label) else labels_in(label)
    return label_key(class_of(labels or [spell(label)]))


def _number_labels(table: Table, known: Task, written: Sequence[str]) -> tuple[Task, Mapping[str, int]]:
    """The task with every label that is written, and each label's number by its key."""
    spellings = spellings_by_class(written)
    if not known.labels:
        check_not_continuous(f"{table.name}: {known.name}", spellings, len(written))
    if len(spellings) > known.most_classes:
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
    if known.labels and new and not isinstance(known, SetTask):
        listed = list_some(list(map(repr, new.values())))
        table.notes.append(
            f"{table.name}: training had no {listed} for {known.name}. Such rows are scored, though it was not learned"
        )
    return replace(known, labels=[*known.labels, *new.values()]), {
        key: at for at, key in enumerate([*known_keys, *new])
    }
