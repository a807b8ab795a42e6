"""Texts and labels from lists, arrays and pandas columns. Training takes labels as given."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from khichdi.data.answers import Answers
from khichdi.data.examples import MOST_CHARACTERS, MOST_CLASSES, MOST_ROWS, NO_LABEL, Examples, Task, key_of
from khichdi.data.label_sets import Part, indicators, joined, multi_label_task
from khichdi.data.labels.spelling import check_not_continuous
from khichdi.data.tasks import NONE, heads_of
from khichdi.data.weights import weights_of
from khichdi.errors import InputError, list_some
from khichdi.tables.table import LONGEST_TEXT, fold_name, spell
from khichdi.text.mojibake import repaired_all

_SEVERAL = list | tuple | set | frozenset | np.ndarray  # what holds one row's labels


def is_keyed(labels: Any) -> bool:
    """Whether the labels are columns by name: a dict, or a DataFrame of several columns."""
    return isinstance(labels, Mapping) or len(getattr(labels, "columns", ())) > 1


def texts_of(column: Any) -> list[str]:
    """A missing text is an empty one."""
    texts = list(_values(column, "texts"))
    if set(map(type, texts)) - {str}:
        texts = [text if isinstance(text, str) else _as_text(text) for text in texts]
    if sum(map(len, texts)) > LONGEST_TEXT and (longest := max(map(len, texts))) > LONGEST_TEXT:
        raise InputError(f"a text has {longest:,} characters; the limit is {LONGEST_TEXT:,}")
    return texts


def cells_of(column: Any, what: str, texts: int) -> list[str]:
    """A value for each text, as a file would write it."""
    cells = ["" if _is_missing(value) else spell(value).strip() for value in _values(column, what)]
    if len(cells) != texts:
        raise InputError(f"there are {texts:,} texts and {len(cells):,} {what}")
    return cells


def examples_of(
    texts: Any, labels: Any, like: Sequence[Task] = (), sample_weight: Any = None, groups: Any = None
) -> Examples:
    """With `like`, for those tasks: labels match theirs as a file's do, and any other is added after their own.

    Rows of weight 0 are dropped.
    """
    strings, known = repaired_all(texts_of(texts)), {task.name: task for task in like}
    if len(strings) > MOST_ROWS or sum(map(len, strings)) > MOST_CHARACTERS:
        raise InputError(f"the texts are over the limit of {MOST_ROWS:,} rows or {MOST_CHARACTERS:,} characters")
    if is_keyed(labels):
        columns = {_task_named(str(name), known): labels[name] for name in getattr(labels, "columns", labels)}
    else:
        columns = {next(iter(known)) if len(known) == 1 else _name(labels, "label"): labels}
    if not columns or (like and not set(columns) <= set(known)):
        raise InputError(f"give labels for {', '.join(known) or 'at least one task'}")
    weights = None if sample_weight is None else weights_of(sample_weight, len(strings))
    kept, parts = range(len(strings)) if weights is None else np.flatnonzero(weights).tolist(), []
    for name in known or columns:
        cells = _cells(columns.get(name, [None] * len(strings)))
        if len(cells) != len(strings):
            raise InputError(f"there are {len(strings):,} texts and {len(cells):,} labels for {name}")
        group = known.get(name)
        is_multi = group.is_multi if group else any(isinstance(cell, _SEVERAL) for cell in cells)
        read = (_matrix if _is_matrix(cells) else _sets) if is_multi else _classes
        parts.append(read([cells[row] for row in kept], name, group))
    rows = Examples([strings[row] for row in kept], [], np.empty(0, np.int64), _name(texts, "text"))
    if groups is not None:
        rows = replace(rows, groups=list(map(cells_of(groups, "groups", len(strings)).__getitem__, kept)))
    return replace(joined(rows, parts), weights=None if weights is None else weights[kept])


def check_labels_are_known(rows: Examples, tasks: Sequence[Task]) -> None:
    """A score on rows that have none of a model's labels would be zero, and say nothing of the model."""
    if not rows.has_labels:
        raise InputError("no row has a label")
    for at, task in enumerate(heads_of(tasks)):
        counts = rows.counts(at)
        if counts.any() and not counts[: len(task.labels)].any():
            known = list_some(list(map(repr, task.labels)))
            raise InputError(f"no label of {task.name} is among the model's {known}: are they spelled alike?")


def answers_in(labels: Any, like: Sequence[Task] = ()) -> dict[str, Answers]:
    """By task. An indicator matrix has the labels of a task in `like` that is as wide, or else its columns' numbers."""
    columns = {name: labels[name] for name in getattr(labels, "columns", labels)} if is_keyed(labels) else {}
    found = {}
    for name, column in (columns or {_name(labels, "label"): labels}).items():
        if _is_matrix(cells := _cells(column)):
            width = len(cells[0])
            names = next((own.labels for own in like if own.is_multi and len(own.labels) == width), range(width))
            cells = [list(compress(names, row)) for row in cells]
        is_multi = any(isinstance(cell, _SEVERAL) for cell in cells)
        sets = [None if _is_missing(each) else _as_set(each, name) if is_multi else {_as_label(each)} for each in cells]
        found[str(name)] = Answers([None if own is None else sorted(map(spell, own)) for own in sets], is_multi)
        _in_order(set(found[str(name)].labels), name)
    return found


def _task_named(name: str, tasks: Collection[str]) -> str:
    """As written if there is such a task, or else in any letter case."""
    return name if name in tasks else next((task for task in tasks if fold_name(task) == fold_name(name)), name)


def _matches(labels: Collection[Any], known: Sequence[Any]) -> dict[Any, Any]:
    """The known label that each stands for, as 1 does for "1" and "Good " for "good". A blank one stands for None."""
    by_key = {"": None} | {key_of(label): label for label in known}
    return {label: label if label in known else by_key.get(key_of(label), label) for label in labels}


def _cells(column: Any) -> list[Any]:
    """A matrix's cells are its rows."""
    column = column.toarray() if hasattr(column, "toarray") else column
    shape: Sequence[int] = getattr(column, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return list(_values(column, "labels"))
    if not _is_matrix(rows := np.asarray(column).tolist()):
        raise InputError(
            f"give one column of labels, not a table of shape {shape}, unless it is an indicator matrix of 0 and 1"
        )
    return rows


def _is_matrix(cells: Sequence[Any]) -> bool:
    """As for scikit-learn, rows of one length that hold only 0 and 1 are indicators, and no lists of labels."""
    widths = {len(cell) if isinstance(cell, list | tuple | np.ndarray) else 0 for cell in cells}
    if len(widths) != 1 or min(widths) < 2:
        return False
    return all(isinstance(value, Real | np.bool_) and value in (0, 1) for cell in cells for value in cell)


def _classes(cells: Sequence[Any], name: str, known: Task | None) -> Part:
    values, own = list(map(_as_label, cells)), known.labels if known else []
    if own:
        values = list(map(_matches(set(values) - {None}, own).get, values))
    if not known and not any(isinstance(value, str) for value in values):  # "1.1" is a code, as for scikit-learn
        check_not_continuous(name, set(values) - {None}, len(values))
    labels = own + _in_order(set(values) - {None, *own}, name)
    numbers = {label: at for at, label in enumerate(labels)}
    return Task(name, labels), np.array([numbers.get(value, NO_LABEL) for value in values], np.int64)[:, None]


def _matrix(cells: Sequence[Any], name: str, known: Task | None) -> Part:
    targets = np.array(cells, np.int64)
    task = known or multi_label_task(name, range(targets.shape[1]), in_matrix=True)
    if targets.shape[1] != len(task.labels):
        raise InputError(f"the matrix has {targets.shape[1]} columns, and {name} has {len(task.labels)} labels")
    return task, targets


def _sets(cells: Sequence[Any], name: str, known: Task | None) -> Part:
    sets = [None if _is_missing(cell) else _as_set(cell, name) for cell in cells]
    if known:
        matches = _matches(set().union(*filter(None, sets)), known.labels)
        sets = [labels and {matches[label] for label in labels} - {None} for labels in sets]
    found = _in_order(set().union(*filter(None, sets)), name)
    if known and found and set(found).isdisjoint(known.labels):
        raise InputError(f"no row has a label of {name} that the model knows: it has {list_some(known.labels)}")
    return known or multi_label_task(name, found), indicators(sets, known.labels if known else found)


def _as_set(cell: Any, task: str) -> set[Any]:
    if not isinstance(cell, _SEVERAL):
        raise InputError(f"{task} has several labels a row, so give every row a list: [{cell!r}], not {cell!r}")
    return set(map(_as_label, cell)) - {None, NONE, ""}


def _values(column: Any, what: str) -> Iterable[Any]:
    if isinstance(column, str | bytes | Mapping) or not isinstance(column, Iterable):
        raise InputError(f"give a list of {what}, not one {type(column).__name__}")
    shape = getattr(column, "shape", ())
    if len(shape) < 2:
        return column.tolist() if hasattr(column, "tolist") else column
    if tuple(shape[1:]) != (1,):
        raise InputError(f"give one column of {what}, not a table of shape {shape}")
    return np.asarray(column)[:, 0].tolist()


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        raise InputError(f"a text must be a string, not a {type(value).__name__}: khichdi cuts it into words itself")
    return "" if _is_missing(value) else spell(value)


def _as_label(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if _is_missing(value):
        return None
    if not isinstance(value, str | int | float):
        raise InputError(f"a label must be a string, a number or a bool, not a {type(value).__name__}")
    return value


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and value != value)


def _in_order(labels: set[Any], task: str) -> list[Any]:
    if len(labels) > MOST_CLASSES:
        raise InputError(f"{task} has {len(labels):,} different labels, and the limit is {MOST_CLASSES}")
    try:
        return sorted(labels)
    except TypeError:
        raise InputError(f"the labels of {task} mix strings and numbers: make them one or the other") from None


def _name(column: Any, otherwise: str) -> str:
    name = next(iter(column.columns)) if hasattr(column, "columns") else getattr(column, "name", None)
    return name if isinstance(name, str) and name else otherwise
