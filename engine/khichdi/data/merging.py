"""Several sources' rows as one set of examples, which remember the source that each came from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from khichdi.data import groups
from khichdi.data.examples import SIZE_LIMIT, Examples, is_too_large
from khichdi.data.gathering import Gathered
from khichdi.data.labels import sets
from khichdi.data.labels.column import LabelColumn
from khichdi.data.labels.spelling import key_of
from khichdi.data.reading import read_for_scoring, read_for_training, read_texts
from khichdi.data.sources import Source
from khichdi.data.tasks import NO_LABEL, YES, Task
from khichdi.errors import InputError, list_some
from khichdi.tables import fold_name
from khichdi.tables.headers import is_number


def training_rows(
    sources: Sequence[Source],
    *,
    several_tasks: bool = False,
    multi_label: bool | None = None,
    kept: Sequence[str] = (),
    find_groups: bool = False,
    kinds_of_harm: str | None = None,
) -> Examples:
    """If every source has one label column, these are one task whatever their names. Else tasks go by name.

    If `multi_label` is None, the files decide. With `find_groups`, columns that name a thread or an author give groups.
    In the task `kinds_of_harm`, a harmless row's blank cell says that it has none.
    """
    parts = [
        read_for_training(source, kept=kept, multi_label=multi_label, find_groups=find_groups) for source in sources
    ]
    several_tasks |= any(isinstance(source.labels, Mapping) for source in sources)
    if not several_tasks and all(len(part.labels) == 1 for part in parts) and len(_tasks_of(parts)) > 1:
        parts = [_renamed(part, ["label"]) for part in parts]
    tasks = _tasks_of(parts)
    for at, (source, part) in enumerate(zip(sources, parts, strict=True)):
        if _is_misread(part, tasks) and isinstance(source.rows, Path) and source.rows.is_file():
            again = read_for_training(source, kept=kept, multi_label=True, find_groups=find_groups)
            parts[at] = _renamed(again, [column.name for column in part.labels])
    rows, columns = _merged(sources, parts, tasks)
    if kinds_of_harm:
        rows, columns = _with_no_kinds_if_harmless(Gathered(rows, columns), kinds_of_harm)
    labelled, notes = sets.for_training(columns, multi_label=multi_label)
    rows = _without_unjudged(rows.with_tasks(labelled), sources)
    rows = rows.with_notes([*_doubts(sources, parts), *notes, *_labels_that_a_source_lacks(rows)])
    return _with_found_groups(rows) if find_groups else rows


def scoring_rows(
    sources: Sequence[Source],
    tasks: Sequence[Task],
    text_column: str,
    kept: Sequence[str] = (),
    *,
    keep_new_labels: bool = False,
) -> Examples:
    """Dev or test rows for a model's tasks, with the cells of any `kept` columns that they have.

    A class that a task lacks is added after those that it has. So is a label of a set, with `keep_new_labels`.
    """
    sources = [source.in_labels_of(tasks) for source in sources]
    parts = [read_for_scoring(source, tasks, text_column, kept) for source in sources]
    rows, columns = _merged(sources, parts, tasks)
    labelled, notes = sets.for_scoring(columns, tasks, keep_new_labels=keep_new_labels)
    return _without_unjudged(rows.with_tasks(labelled), sources).with_notes(notes)


def raw_rows(sources: Sequence[Source], text_column: str) -> Examples:
    """The texts alone."""
    parts = [Gathered(read_texts(source.rows, source.layout, text_column, source.text), []) for source in sources]
    return _merged(sources, parts, tasks=[]).rows


def in_labels_of(tasks: Sequence[Task], sources: Sequence[Source]) -> Sequence[Source]:
    """Public sets in a starting model's labels. Beside a file with labels of its own, they keep theirs too."""
    names = [task.name for task in tasks]
    if all(source.abuse or set(source.having(names)).intersection(names) for source in sources):
        return [source.in_labels_of(tasks) for source in sources]
    return sources


def _with_no_kinds_if_harmless(gathered: Gathered, task: str) -> Gathered:
    rows, columns = gathered.rows, list(gathered.labels)
    for at, kinds in enumerate(columns):
        if fold_name(kinds.name) == fold_name(task):
            columns[at] = sets.with_empty_sets(kinds, [column for column in columns if column is not kinds])
            filled = columns[at].counts.sum() - kinds.counts.sum()
            if filled:
                rows = rows.with_notes([f"But harmless rows with blank {kinds.name} count as having none: {filled:,}"])
    return Gathered(rows, columns)


def _without_unjudged(rows: Examples, sources: Sequence[Source]) -> Examples:
    """Of a label that a source does not judge, its rows say neither yes nor no."""
    if not any(source.judged for source in sources):
        return rows
    targets = rows.targets.copy()
    source_of_row = np.array(rows.sources or [sources[0].name] * len(targets), object)
    for source in sources:
        for at, head in enumerate(rows.heads):
            judged = source.judged.get(head.task) if head.is_yes_or_no else None
            if judged and key_of(head.labels[YES]) not in judged:
                targets[source_of_row == source.name, at] = NO_LABEL
    return replace(rows, targets=targets)


def _renamed(part: Gathered, names: Sequence[str]) -> Gathered:
    return Gathered(part.rows, [replace(column, name=name) for column, name in zip(part.labels, names, strict=True)])


def _tasks_of(parts: Sequence[Gathered]) -> list[Task]:
    """With no labels yet. If any source has sets for a task, all do."""
    tasks: dict[str, Task] = {}
    for part in parts:
        for column in part.labels:
            key = fold_name(column.name)
            tasks.setdefault(key, Task(column.name, []))
            if column.holds_sets:
                tasks[key] = replace(tasks[key], is_multi=True)
    return list(tasks.values())


def _column_for(task: Task, part: Gathered) -> LabelColumn | None:
    return next((column for column in part.labels if fold_name(column.name) == fold_name(task.name)), None)


def _is_misread(part: Gathered, tasks: Sequence[Task]) -> bool:
    """Whether another source has shown that a column holds sets, so that its empty lists were no gaps."""
    with_sets = {fold_name(task.name) for task in tasks if task.is_multi}
    return any(fold_name(column.name) in with_sets and not column.holds_sets for column in part.labels)


def _merged(sources: Sequence[Source], parts: Sequence[Gathered], tasks: Sequence[Task]) -> Gathered:
    notes = [note for source, part in zip(sources, parts, strict=True) for note in (*source.notes, *part.rows.notes)]
    if tasks:
        notes += [note for source in sources for label_map in source.maps for note in label_map.notes()]
    notes = list(dict.fromkeys(notes))
    if len(parts) == 1:
        return Gathered(replace(parts[0].rows, notes=notes), parts[0].labels)
    rows = _end_to_end([source.name for source in sources], [part.rows for part in parts])
    columns = []
    for task in tasks:
        by_source = [_column_for(task, part) or LabelColumn.absent(task, len(part.rows.texts)) for part in parts]
        columns.append(LabelColumn.end_to_end(task, by_source, notes))
    return Gathered(rows.with_notes(notes), columns)


def _end_to_end(names: Sequence[str], parts: Sequence[Examples]) -> Examples:
    texts = [text for part in parts for text in part.texts]
    if is_too_large(rows=len(texts), characters=sum(map(len, texts))):
        raise InputError(f"the sources are over {SIZE_LIMIT}")

    def joined(by_part: Sequence[Sequence[str]]) -> Sequence[str]:
        """A part that lacks the column has blank cells."""
        if not any(by_part):
            return ()
        return [cell for part, cells in zip(parts, by_part, strict=True) for cell in cells or [""] * len(part.texts)]

    def numbers(by_part: Sequence[NDArray | None]) -> NDArray | None:
        """A part that lacks them has ones."""
        if all(values is None for values in by_part):
            return None
        pairs = zip(parts, by_part, strict=True)
        return np.concatenate([np.ones(len(part.texts)) if values is None else values for part, values in pairs])

    kept = dict.fromkeys(name for part in parts for name in part.columns)
    text_columns = {part.text_column for part in parts}
    return Examples.without_tasks(
        texts,
        text_column=text_columns.pop() if len(text_columns) == 1 else "text",
        lines=[line for part in parts for line in part.lines],
        sources=[name for name, part in zip(names, parts, strict=True) for _ in part.texts],
        weights=numbers([part.weights for part in parts]),
        stands_for=numbers([part.stands_for for part in parts]),
        is_random=numbers([part.is_random for part in parts]),
        groups=joined([part.groups for part in parts]),
        columns={name: joined([part.columns.get(name, ()) for part in parts]) for name in kept},
        header=list(dict.fromkeys(name for part in parts for name in part.header)),
    )


def _with_found_groups(rows: Examples) -> Examples:
    """A group that was asked for stays as it is."""
    given = rows.groups or [""] * len(rows.texts)
    candidates = {
        name: ["" if group else cell for cell, group in zip(cells, given, strict=True)]
        for name, cells in rows.columns.items()
        if cells and groups.names_a_group(name)
    }
    found = groups.find_groups(candidates, rows.texts, rows.tasks, rows.targets)
    rows = rows.with_notes(found.notes)
    if not found.groups:
        return rows
    together = [asked or guessed for asked, guessed in zip(given, found.groups, strict=True)]
    return replace(rows, groups=together, grouped_by=found.columns)


def _labels_that_a_source_lacks(rows: Examples) -> Iterator[str]:
    """Its annotators may never have been asked about them, or may have called them something else."""
    source_of_row = np.array(rows.sources, object)
    for task in filter(lambda task: task.is_multi, rows.tasks):
        for source in dict.fromkeys(rows.sources):
            highest = rows.targets_of(task)[source_of_row == source].max(0)  # NO_LABEL where it does not judge
            lacking = [repr(task.labels[number]) for number in np.flatnonzero(highest == 0)]
            if lacking:
                yield f"{source} never has {list_some(lacking)}, so all its rows teach a no for that: see --map"


def _doubts(sources: Sequence[Source], parts: Sequence[Gathered]) -> Iterator[str]:
    """Signs that the sources do not mean the same by their labels."""
    if len(parts) == 1:
        return
    mapped = {source.name for source in sources if source.maps}
    for task in _tasks_of(parts):
        columns = {source.name: _column_for(task, part) for source, part in zip(sources, parts, strict=True)}
        by_source = {name: set(map(key_of, column.classes)) for name, column in columns.items() if column}
        if len(by_source) == 1:
            (only,) = by_source
            yield f"Only {only} has the task {task.name}. A TOML file can give one task several columns"
            continue
        for name, keys in by_source.items():
            elsewhere = {key for other, other_keys in by_source.items() if other != name for key in other_keys}
            if len(keys) > 1 and keys.isdisjoint(elsewhere):
                yield f"{name} shares no label of {task.name} with the others ({list_some(sorted(keys))}): see --map"
        numbered = [
            name for name, keys in by_source.items() if keys and name not in mapped and all(map(is_number, keys))
        ]
        if len(numbered) > 1:
            yield f"{list_some(numbered)} number their labels: if a number differs in meaning, map it in a TOML file"
