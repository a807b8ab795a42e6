"""Several sources' rows as one set of examples, which remember the source that each came from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from khichdi.data import groups
from khichdi.data.examples import (
    MOST_CHARACTERS,
    MOST_CLASSES,
    MOST_ROWS,
    NO_LABEL,
    Examples,
    Task,
    key_of,
    read_examples,
    read_like,
    read_texts,
)
from khichdi.data.label_sets import columns_for, signs_of_sets, split_like, split_sets
from khichdi.data.sources import Source
from khichdi.data.tasks import SetTask
from khichdi.errors import InputError, list_some
from khichdi.tables import fold_name
from khichdi.tables.grid import is_number


def training_rows(
    sources: Sequence[Source],
    *,
    several_tasks: bool = False,
    multi_label: bool | None = None,
    kept: Sequence[str] = (),
    find_groups: bool = False,
) -> Examples:
    """If every source has one label column, these are one task whatever their names. Else tasks go by name.

    If `multi_label` is None, the files decide. With `find_groups`, columns that name a thread or an author give groups.
    """

    def read(source: Source, multi_label: bool | None) -> Examples:
        return read_examples(
            source.rows,
            source.layout,
            source.text,
            source.labels or source.usual_labels,
            source.maps,
            weight=source.weight,
            group=source.group,
            kept=kept,
            multi_label=multi_label,
            find_groups=find_groups,
        )

    parts = [read(source, multi_label) for source in sources]
    several_tasks |= any(isinstance(source.labels, Mapping) for source in sources)
    if not several_tasks and all(len(part.tasks) == 1 for part in parts) and len(_tasks_of(parts)) > 1:
        parts = [replace(part, tasks=[replace(part.tasks[0], name="label")]) for part in parts]
    known = _tasks_of(parts)
    with_sets = {fold_name(task.name) for task in known if isinstance(task, SetTask)}
    for at, (source, part) in enumerate(zip(sources, parts, strict=True)):
        # Another file has shown that these are sets too, so its empty lists were no gaps.
        is_misread = any(fold_name(task.name) in with_sets and not isinstance(task, SetTask) for task in part.tasks)
        if is_misread and isinstance(source.rows, Path) and source.rows.is_file():
            again = read(source, True)
            tasks = [replace(task, name=old.name) for task, old in zip(again.tasks, part.tasks, strict=True)]
            parts[at] = replace(again, tasks=tasks)
    rows = _merged(sources, parts, known)
    rows = replace(rows, notes=[*rows.notes, *_doubts(sources, parts)])
    if with_sets:
        rows = split_sets(rows, was_asked=bool(multi_label))
    elif multi_label is None:
        rows = replace(rows, notes=[*rows.notes, *signs_of_sets(rows)])
    return _with_found_groups(rows) if find_groups else rows


def _with_found_groups(rows: Examples) -> Examples:
    """A group that was asked for stays as it is."""
    named = {name: cells for name, cells in rows.columns.items() if cells and groups.names_a_group(name)}
    given = rows.groups or [""] * len(rows.texts)
    candidates = {
        name: ["" if group else cell for cell, group in zip(cells, given, strict=True)] for name, cells in named.items()
    }
    found = groups.find_groups(candidates, rows.texts, rows.tasks, rows.targets)
    rows = replace(rows, notes=[*rows.notes, *found.notes])
    if not found.groups:
        return rows
    together = [asked or guessed for asked, guessed in zip(given, found.groups, strict=True)]
    return replace(rows, groups=together, grouped_by=found.columns)


def scoring_rows(
    sources: Sequence[Source], tasks: Sequence[Task], text_column: str, kept: Sequence[str] = ()
) -> Examples:
    """Dev or test rows for a model's tasks, with the cells of any `kept` columns that they have."""
    known = columns_for(tasks)
    parts = [
        read_like(s.rows, s.layout, s.text, s.labels, s.maps, tasks=known, text_column=text_column, kept=kept)
        for s in sources
    ]
    return split_like(_merged(sources, parts, known), tasks)


def raw_rows(sources: Sequence[Source], text_column: str) -> Examples:
    """The texts alone."""
    return _merged(sources, [read_texts(s.rows, s.layout, text_column, s.text) for s in sources], [])


def _tasks_of(parts: Sequence[Examples]) -> list[Task]:
    tasks: dict[str, Task] = {}
    for task in (task for part in parts for task in part.tasks):
        first = tasks.setdefault(fold_name(task.name), replace(task, labels=[]))
        if isinstance(task, SetTask):
            tasks[fold_name(task.name)] = SetTask(first.name, [])
    return list(tasks.values())


def _merged(sources: Sequence[Source], parts: Sequence[Examples], known: Sequence[Task]) -> Examples:
    notes = [note for source, part in zip(sources, parts, strict=True) for note in (*source.notes, *part.notes)]
    notes += [note for source in sources for each in source.maps if known for note in each.notes()]
    notes = list(dict.fromkeys(notes))
    if len(parts) == 1:
        return replace(parts[0], notes=notes)
    texts = [text for part in parts for text in part.texts]
    if len(texts) > MOST_ROWS or sum(map(len, texts)) > MOST_CHARACTERS:
        raise InputError(f"the sources are over the limit of {MOST_ROWS:,} rows or {MOST_CHARACTERS:,} characters")
    tasks, targets = [], np.empty((len(texts), len(known)), np.int64)
    for at, each in enumerate(known):
        task, targets[:, at] = _merged_task(each, parts, notes)
        tasks.append(task)
    weights = [np.ones(len(part.texts)) if part.weights is None else part.weights for part in parts]
    kept = dict.fromkeys(name for part in parts for name in part.columns)
    text_columns = {part.text_column for part in parts}
    return Examples(
        texts,
        tasks,
        targets,
        text_columns.pop() if len(text_columns) == 1 else "text",
        [line for part in parts for line in part.lines],
        notes,
        [source.name for source, part in zip(sources, parts, strict=True) for _ in part.texts],
        np.concatenate(weights) if any(part.weights is not None for part in parts) else None,
        _end_to_end(parts, [part.groups for part in parts]),
        columns={name: _end_to_end(parts, [part.columns.get(name, ()) for part in parts]) for name in kept},
        header=list(dict.fromkeys(name for part in parts for name in part.header)),
    )


def _end_to_end(parts: Sequence[Examples], columns: Sequence[Sequence[str]]) -> Sequence[str]:
    """A part that lacks the column has blank cells."""
    filled = (own or [""] * len(part.texts) for part, own in zip(parts, columns, strict=True))
    return [cell for own in filled for cell in own] if any(columns) else ()


def _merged_task(known: Task, parts: Sequence[Examples], notes: list[str]) -> tuple[Task, list[int]]:
    """The task with every part's labels after its known ones, and each row's number among them."""
    places = [_place(part, known.name) for part in parts]
    own = [
        [] if at is None else part.tasks[at].labels[len(known.labels) :] for part, at in zip(parts, places, strict=True)
    ]
    spellings: dict[str, str] = {}
    for label in (label for labels in own for label in labels):
        if (first := spellings.setdefault(key_of(label), label)) != label:
            notes.append(f"{first!r} and {label!r} are one class of {known.name}")
    new = sorted(spellings.values())
    if len(new) > known.most_classes:
        raise InputError(f"{known.name} has {len(new):,} different labels, and the limit is {MOST_CLASSES}: see --map")
    numbers = {key_of(label): at for at, label in enumerate(new, start=len(known.labels))}
    targets = []
    for part, at, labels in zip(parts, places, own, strict=True):
        renumbered = dict(enumerate([*range(len(known.labels)), *(numbers[key_of(label)] for label in labels)]))
        written = [NO_LABEL] * len(part.texts) if at is None else part.targets[:, at].tolist()
        targets += [renumbered.get(target, NO_LABEL) for target in written]
    return replace(known, labels=[*known.labels, *new]), targets


def _place(part: Examples, task: str) -> int | None:
    return next((at for at, own in enumerate(part.tasks) if fold_name(own.name) == fold_name(task)), None)


def _doubts(sources: Sequence[Source], parts: Sequence[Examples]) -> Iterator[str]:
    """Signs that the sources do not mean the same by their labels."""
    for task in _tasks_of(parts) if len(parts) > 1 else []:
        labels = {
            source.name: set(map(key_of, part.tasks[at].labels))
            for source, part in zip(sources, parts, strict=True)
            if (at := _place(part, task.name)) is not None
        }
        if len(labels) == 1:
            yield f"Only {', '.join(labels)} has the task {task.name}. A TOML file can give one task several columns"
            continue
        for name, own in labels.items():
            if len(own) > 1 and all(own.isdisjoint(others) for other, others in labels.items() if other != name):
                yield f"{name} shares no label of {task.name} with the others ({list_some(sorted(own))}): see --map"
        numbered = [
            s.name for s in sources if not s.maps and labels.get(s.name) and all(map(is_number, labels[s.name]))
        ]
        if len(numbered) > 1:
            yield f"{list_some(numbered)} number their labels: if a number differs in meaning, map it in a TOML file"
