"""The one pass over a table's rows, once its columns are chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from khichdi.data.columns import find_column, last_key
from khichdi.data.examples import SIZE_LIMIT, Examples, is_too_large
from khichdi.data.labels.cells import Annotations, LabelCells
from khichdi.data.labels.column import LabelColumn
from khichdi.data.labels.spelling import LabelMap, class_of
from khichdi.data.tasks import Task
from khichdi.data.texts import texts_in
from khichdi.data.weights import weight_of
from khichdi.errors import InputError, list_some
from khichdi.tables import Row, Table, spell


class Gathered(NamedTuple):
    rows: Examples  # with no task yet
    labels: list[LabelColumn]

    def with_one_label_a_row(self) -> Examples:
        return self.rows.with_tasks([column.as_classes() for column in self.labels])


def gather(
    table: Table,
    text_at: int,
    places: Sequence[tuple[Task, int | None]] = (),
    *,
    maps: Sequence[LabelMap] = (),
    weight_at: int | None = None,
    kept: Sequence[str] = (),
    label_names: bool | None = None,
    find_sets: bool = False,
) -> Gathered:
    """`places` has each task, with the labels that it is known to have, and its column. A row of weight 0 is absent.

    The cells of the `kept` columns come along, as far as the table has them.
    With `find_sets`, a column that lists sets of labels is read as such, whatever its task says.
    """
    kept_at = {name: at for name in kept if (at := find_column(table, name)) is not None}
    kept_cells: dict[str, list[str]] = {name: [] for name in kept_at}
    readers = [None if at is None else LabelCells(table, at, task, maps, label_names) for task, at in places]
    annotations: dict[LabelCells, list[Annotations]] = {reader: [] for reader in readers if reader}
    texts, lines, weights = [], [], []
    for row, text in _within_limits(table, text_at):
        of_row = {reader: reader.answers(row) for reader in annotations}
        if weight_at is not None:
            has_label = any(reader.has_label(row.line, answers) for reader, answers in of_row.items())
            weight = weight_of(table, row, weight_at, has_label=has_label)
            if not weight:
                continue
            weights.append(weight)
        texts.append(text)
        lines.append(row.line)
        for reader, answers in of_row.items():
            annotations[reader].append(answers)
        for name, at in kept_at.items():
            kept_cells[name].append(spell(table.cell(row, at)).strip())
    if not texts:
        raise InputError(f"{table.name} has no rows {'under its header' if weight_at is None else 'of weight over 0'}")

    labels = []
    for (task, _), cells in zip(places, readers, strict=True):
        if cells:
            has_sets = find_sets and cells.expect_sets(lines, annotations[cells])
            wanted = replace(task, is_multi=True) if has_sets else task
            labels.append(_label_column(table, wanted, cells, lines, annotations[cells]))
        else:
            labels.append(LabelColumn.absent(task, rows=len(texts)))
            table.notes.append(f"{table.name}: no column is read for the task {task.name}")
    _check_labels_are_shared(table.name, [task for task, _ in places], labels)
    rows = Examples.without_tasks(
        texts,
        text_column=last_key(table, text_at) if table.has_header else "text",
        lines=lines,
        notes=table.notes,
        weights=None if weight_at is None else np.array(weights),
        columns=kept_cells,
        header=table.columns,
    )
    return Gathered(rows, labels)


def _within_limits(table: Table, text_at: int) -> Iterator[tuple[Row, str]]:
    characters = 0
    for count, (row, text) in enumerate(texts_in(table, text_at), start=1):
        characters += len(text)
        if is_too_large(rows=count, characters=characters):
            raise InputError(f"{table.name} is over {SIZE_LIMIT}: use a sample")
        yield row, text


def _label_column(
    table: Table, task: Task, cells: LabelCells, lines: Sequence[int], annotations: Sequence[Annotations]
) -> LabelColumn:
    """Its notes go to the table."""
    written = [class_of(cells.agreed(line, answers)) for line, answers in zip(lines, annotations, strict=True)]
    column = LabelColumn.of(table, task, written)
    table.notes += cells.notes()
    explained = {*cells.lines.get("rejected", ()), *cells.lines.get("tied", ())}
    blank = [line for line, label in zip(lines, written, strict=True) if not label and line not in explained]
    if blank:
        where = f"{table.unit} {list_some(blank)}"
        table.notes.append(f"{table.name}: column {task.name} has no label in {where}: left out of that task")
    return column


def _check_labels_are_shared(name: str, tasks: Sequence[Task], columns: Sequence[LabelColumn]) -> None:
    """Scores on rows that have none of the model's labels would all be zero."""
    pairs = list(zip(tasks, columns, strict=True))
    if any(column.counts[: len(task.known_classes)].any() for task, column in pairs):
        return
    for task, column in pairs:
        new = column.classes[len(task.labels) :]
        if task.labels and new and not task.is_multi:
            raise InputError(
                f"{name} shares no label with the model: it has {_quoted(new)}, and the model has "
                f"{_quoted(task.labels)}. Rename the file's labels with --map OLD=NEW, once for each"
            )


def _quoted(labels: Sequence[object]) -> str:
    return list_some([repr(spell(label)) for label in labels])
