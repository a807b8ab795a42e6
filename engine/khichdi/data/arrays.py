"""Texts and labels from lists, arrays and pandas columns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from khichdi.data.answers import Answers
from khichdi.data.examples import SIZE_LIMIT, Examples, is_too_large
from khichdi.data.labels.given import GivenLabels, in_order
from khichdi.data.tasks import Task, heads_of
from khichdi.data.values import is_missing, name_of_column, values_in
from khichdi.data.weights import weights_of
from khichdi.errors import InputError, list_some
from khichdi.tables.table import LONGEST_TEXT, fold_name, spell
from khichdi.text.mojibake import repaired_all


def is_keyed(labels: Any) -> bool:
    """Whether the labels are columns by name: a dict, or a DataFrame of several columns."""
    return isinstance(labels, Mapping) or len(getattr(labels, "columns", ())) > 1


def texts_of(column: Any) -> list[str]:
    """A missing text is an empty one."""
    texts = list(values_in(column, "texts"))
    if set(map(type, texts)) - {str}:
        texts = [text if isinstance(text, str) else _as_text(text) for text in texts]
    longest = max(map(len, texts), default=0)
    if longest > LONGEST_TEXT:
        raise InputError(f"a text has {longest:,} characters; the limit is {LONGEST_TEXT:,}")
    return texts


def cells_of(column: Any, what: str, texts: int) -> list[str]:
    """A value for each text, as a file would write it."""
    cells = ["" if is_missing(value) else spell(value).strip() for value in values_in(column, what)]
    if len(cells) != texts:
        raise InputError(f"there are {texts:,} texts and {len(cells):,} {what}")
    return cells


def examples_of(
    texts: Any, labels: Any, like: Sequence[Task] = (), sample_weight: Any = None, groups: Any = None
) -> Examples:
    """With `like`, for those tasks: labels match theirs as a file's do, and any other is added after them.

    Rows of weight 0 are dropped.
    """
    strings = repaired_all(texts_of(texts))
    if is_too_large(rows=len(strings), characters=sum(map(len, strings))):
        raise InputError(f"the texts are over {SIZE_LIMIT}")
    known = {task.name: task for task in like}
    columns = _columns_by_task(labels, known)
    weights = None if sample_weight is None else weights_of(sample_weight, len(strings))
    kept = range(len(strings)) if weights is None else np.flatnonzero(weights).tolist()
    labelled = []
    for name in known or columns:
        given = GivenLabels.of(name, columns.get(name, [None] * len(strings)))
        if len(given.cells) != len(strings):
            raise InputError(f"there are {len(strings):,} texts and {len(given.cells):,} labels for {name}")
        labelled.append(given.as_targets(kept, known.get(name)))
    if groups is not None:
        group_names = cells_of(groups, "groups", len(strings))
        groups = [group_names[row] for row in kept]
    rows = Examples.without_tasks(
        [strings[row] for row in kept],
        text_column=name_of_column(texts, "text"),
        weights=None if weights is None else weights[kept],
        groups=groups or (),
    )
    return rows.with_tasks(labelled)


def check_labels_are_known(rows: Examples, tasks: Sequence[Task]) -> None:
    """A score on rows that have none of a model's labels would be zero, and say nothing of the model."""
    if not rows.has_labels:
        raise InputError("no row has a label")
    for at, head in enumerate(heads_of(tasks)):
        counts = rows.counts(at)
        if counts.any() and not counts[: len(head.labels)].any():
            known = list_some(list(map(repr, head.labels)))
            raise InputError(f"no label of {head.name} is among the model's {known}: are they spelled alike?")


def answers_in(labels: Any, like: Sequence[Task] = ()) -> dict[str, Answers]:
    """By task. The tasks in `like` give an indicator matrix its labels."""
    found = {}
    for name, column in (_keyed_columns(labels) or {name_of_column(labels, "label"): labels}).items():
        given = GivenLabels.of(name, column)
        rows = [None if row is None else sorted(map(spell, row)) for row in given.by_row(like)]
        found[name] = Answers(rows, given.is_multi)
        in_order(set(found[name].labels), name)  # refuses too many
    return found


def _keyed_columns(labels: Any) -> dict[str, Any]:
    return {str(name): labels[name] for name in getattr(labels, "columns", labels)} if is_keyed(labels) else {}


def _columns_by_task(labels: Any, known: Collection[str]) -> dict[str, Any]:
    if is_keyed(labels):
        columns = {_task_named(name, known): column for name, column in _keyed_columns(labels).items()}
    else:
        columns = {next(iter(known)) if len(known) == 1 else name_of_column(labels, "label"): labels}
    if not columns or (known and not set(columns).issubset(known)):
        raise InputError(f"give labels for {', '.join(known) or 'at least one task'}")
    return columns


def _task_named(name: str, tasks: Collection[str]) -> str:
    """As written if there is such a task, or else in any letter case."""
    return name if name in tasks else next((task for task in tasks if fold_name(task) == fold_name(name)), name)


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        raise InputError(f"a text must be a string, not a {type(value).__name__}: khichdi cuts it into words itself")
    return "" if is_missing(value) else spell(value)
