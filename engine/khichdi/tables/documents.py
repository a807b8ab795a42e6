"""Where a JSON document keeps its rows: as a known tool does, as an API's reply does, or by column as pandas does."""

from typing import Any

from khichdi.tables.exports import EXPORTS
from khichdi.tables.nested import ANNOTATIONS
from khichdi.tables.table import Wanted, fold_name

_MOST_LIKELY_COLUMNS = 50
_ROWS_KEYS = ("items", "data", "results", "records", "rows", "comments", "children")  # where APIs put their rows


def rows_of_document(document: Any, wanted: Wanted) -> list[Any] | None:
    exported = _exported(document)
    if exported is not None:
        return exported
    if isinstance(document, dict):
        return _rows_of_object(document, wanted)
    return document if isinstance(document, list) else None


def rows_of_page(page: Any, wanted: Wanted, depth: int = 2) -> list[Any] | None:
    """The rows of an API's reply: a list of objects under a usual key, with nothing beside it that a row would have."""
    if not isinstance(page, dict) or not depth or any(key in page for key in ANNOTATIONS):
        return None
    names = {name.partition(".")[0] for name in wanted.names | wanted.usual_names}.difference(_ROWS_KEYS)
    if not names.isdisjoint(map(fold_name, page)):
        return None
    exported = _exported(page)
    if exported is not None:
        return exported
    if _has_prose(page):
        return None
    for key in _ROWS_KEYS:
        value = page.get(key)
        if isinstance(value, list) and all(isinstance(row, dict) for row in value):
            return value
        inner_rows = rows_of_page(value, wanted, depth - 1)
        if inner_rows is not None:
            return inner_rows
    return None


def _exported(document: Any) -> list[Any] | None:
    """The rows of a known tool's document."""
    for export in EXPORTS:
        rows = export.records_in(document)
        if rows is not None:
            return rows
    return None


def _has_prose(value: Any) -> bool:
    """Outside any list."""
    if isinstance(value, dict):
        return any(map(_has_prose, value.values()))
    return isinstance(value, str) and " " in value


def _rows_of_object(document: dict[str, Any], wanted: Wanted) -> list[Any]:
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    lists_of_objects = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists_of_objects) == 1:
        return lists_of_objects[0]
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    rows = rows_of_page(document, wanted)
    if rows is not None:
        return rows
    if not values or not all(isinstance(value, dict) for value in values):
        return [document]
    if _is_by_column(document, wanted):
        return [{column: cells.get(row) for column, cells in document.items()} for row in values[0]]
    return values


def _is_by_column(document: dict[str, dict[str, Any]], wanted: Wanted) -> bool:
    """For an object of objects: whether its keys name columns, and so the inner ones name rows."""
    inner_keys = next(iter(document.values()))
    names_a_column = not (wanted.names | wanted.usual_names).isdisjoint(map(fold_name, document))
    has_many_inner_keys = len(inner_keys) > max(len(document), _MOST_LIKELY_COLUMNS)
    return names_a_column or all(map(str.isdecimal, inner_keys)) or has_many_inner_keys
