"""Texts and labels from lists, arrays and pandas columns. Labels are taken as given."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from khichdi.data.examples import MOST_CHARACTERS, MOST_CLASSES, MOST_ROWS, NO_LABEL, Examples, Task
from khichdi.data.tables.table import LONGEST_TEXT, spell
from khichdi.errors import InputError


def is_keyed(labels: Any) -> bool:
    """Whether the labels are columns by name: a dict, or a DataFrame of several columns."""
    return isinstance(labels, Mapping) or len(getattr(labels, "columns", ())) > 1


def texts_of(column: Any) -> list[str]:
    """A missing text is an empty one."""
    texts = [text if isinstance(text, str) else _as_text(text) for text in _values(column, "texts")]
    if (longest := max(map(len, texts), default=0)) > LONGEST_TEXT:
        raise InputError(f"a text has {longest:,} characters; the limit is {LONGEST_TEXT:,}")
    return texts


def examples_of(texts: Any, labels: Any, like: Sequence[Task] = ()) -> Examples:
    """With `like`, for those tasks: a label that they lack is added after their own."""
    strings = texts_of(texts)
    if len(strings) > MOST_ROWS or sum(map(len, strings)) > MOST_CHARACTERS:
        raise InputError(f"the texts are over the limit of {MOST_ROWS:,} rows or {MOST_CHARACTERS:,} characters")
    if is_keyed(labels):
        columns = {str(name): labels[name] for name in getattr(labels, "columns", labels)}
    else:
        columns = {like[0].name if len(like) == 1 else _name(labels, "label"): labels}
    if not columns or (like and not set(columns) <= {task.name for task in like}):
        raise InputError(f"give labels for {', '.join(task.name for task in like) or 'at least one task'}")
    tasks, targets = [], []
    for known in like or [Task(name, []) for name in columns]:
        values = list(map(_as_label, _values(columns.get(known.name, [None] * len(strings)), "labels")))
        if len(values) != len(strings):
            raise InputError(f"there are {len(strings):,} texts and {len(values):,} labels for {known.name}")
        tasks.append(Task(known.name, known.labels + _in_order(set(values) - {None, *known.labels}, known.name)))
        numbers = {label: at for at, label in enumerate(tasks[-1].labels)}
        targets.append([numbers.get(value, NO_LABEL) for value in values])
    return Examples(strings, tasks, np.array(targets, np.int64).T, _name(texts, "text"))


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
