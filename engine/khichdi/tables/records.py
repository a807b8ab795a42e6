"""JSON and JSON Lines, whose rows carry their own column names."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from khichdi.errors import InputError
from khichdi.settings import Layout
from khichdi.tables.broken import BrokenLine, OnBroken, stop
from khichdi.tables.exports import EXPORTS
from khichdi.tables.grid import table_of
from khichdi.tables.nested import ANNOTATIONS, Fields
from khichdi.tables.table import SAMPLE_ROWS, Row, Table, Wanted, first_of, fold_name

_MOST_LIKELY_COLUMNS = 50
MOST_SCATTERED_KEYS = 1000  # beyond those of the widest record: every row gets a cell for each
_ROWS_KEYS = ("items", "data", "results", "records", "rows", "comments", "children")  # where APIs put their rows
_Records = Iterable[tuple[int, Any, str]]  # each with its number, and its line if it has one


def read_json(name: str, text: str, layout: Layout, wanted: Wanted, on_broken: OnBroken) -> Table:
    """A list of objects, texts or lists, perhaps inside an object; or an object of columns, as pandas writes."""
    for export in EXPORTS:
        text = export.json_in(text)
    try:
        content = _parse(name, text, 1)
    except BrokenLine as error:  # here one bad line spoils the whole file, so it cannot be skipped
        raise InputError(str(error)) from None
    if (exported := _exported(content)) is not None:
        content = exported
    elif isinstance(content, dict):
        content = _unwrap(content, wanted)
    if not isinstance(content, list):
        raise InputError(f"{name} must hold a list of rows")
    records = [(number, record, "") for number, record in enumerate(content, start=1)]
    return _table_of(name, records, records, layout, wanted, "record", on_broken)


def read_json_lines(
    name: str, lines: Iterable[str], again: Iterable[str] | None, layout: Layout, wanted: Wanted, on_broken: OnBroken
) -> Table:
    """`again` gives the same lines, to find every key in. Without it, the first records decide the columns."""

    def parsed(lines: Iterable[str], on_broken: OnBroken) -> _Records:
        are_pages = None
        for number, line in enumerate(lines, start=1):
            try:
                if not line.strip():
                    continue
                record = _parse(name, line, number)
            except BrokenLine as error:
                on_broken(error)
                continue
            if are_pages is None:
                are_pages = bool(_rows_of_page(record, wanted))
            if are_pages and (rows := _rows_of_page(record, wanted)) is not None:
                yield from ((number, each, "") for each in rows)
            else:
                yield number, record, line

    records = parsed(lines, on_broken)
    first = first_of(records, lambda record: len(record[2]))
    for_keys = first if again is None else parsed(again, stop if on_broken is stop else lambda _: None)
    return _table_of(name, chain(first, records), for_keys, layout, wanted, "line", on_broken)


def _parse(name: str, text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")  # Python's message goes on with a position
        raise BrokenLine(f"{name}, line {first_line + error.lineno - 1}: not valid JSON ({cause})", text) from None
    except (RecursionError, ValueError):
        raise BrokenLine(f"{name}, line {first_line}: JSON nested too deeply, or a number too long", text) from None


def _exported(document: Any) -> list[Any] | None:
    """The rows of a known tool's document."""
    return next((rows for export in EXPORTS if (rows := export.records_in(document)) is not None), None)


def _rows_of_page(page: Any, wanted: Wanted, depth: int = 2) -> list[Any] | None:
    """The rows of an API's reply: a list of objects under a usual key, with nothing beside it that a row would have."""
    if not isinstance(page, dict) or not depth or any(key in page for key in ANNOTATIONS):
        return None
    names = {name.partition(".")[0] for name in wanted.names | wanted.usual_names}.difference(_ROWS_KEYS)
    if not names.isdisjoint(map(fold_name, page)):
        return None
    if (exported := _exported(page)) is not None:
        return exported
    if _has_prose(page):
        return None
    for rows in (page.get(key) for key in _ROWS_KEYS):
        if isinstance(rows, list) and all(isinstance(each, dict) for each in rows):
            return rows
        if (inner := _rows_of_page(rows, wanted, depth - 1)) is not None:
            return inner
    return None


def _has_prose(value: Any) -> bool:
    """Outside any list."""
    return any(map(_has_prose, value.values())) if isinstance(value, dict) else isinstance(value, str) and " " in value


def _unwrap(content: dict[str, Any], wanted: Wanted) -> list[Any]:
    values = list(content.values())
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        return [content["columns"], *content["data"]]
    lists_of_objects = [each for each in values if isinstance(each, list) and each and isinstance(each[0], dict)]
    if len(lists_of_objects) == 1:
        return lists_of_objects[0]
    if values and all(isinstance(each, list) and len(each) == len(values[0]) for each in values):
        return [dict(zip(content, cells, strict=True)) for cells in zip(*values, strict=True)]
    if (rows := _rows_of_page(content, wanted)) is not None:
        return rows
    if values and all(isinstance(each, dict) for each in values):
        names_columns = (wanted.names | wanted.usual_names).intersection(map(fold_name, content))
        if (
            names_columns
            or all(map(str.isdecimal, values[0]))
            or len(values[0]) > max(len(content), _MOST_LIKELY_COLUMNS)
        ):
            return [{column: cells.get(row) for column, cells in content.items()} for row in values[0]]
        return values
    return [content]


def _table_of(
    name: str, records: _Records, for_keys: _Records, layout: Layout, wanted: Wanted, unit: str, on_broken: OnBroken
) -> Table:
    places: dict[str, int] = {}
    columns: list[str] = []
    folded: dict[str, int] = {}
    fields, widest = Fields(), 0
    for count, (number, record, _) in enumerate(for_keys):
        if isinstance(record, list) and not columns:
            grid = (Row(number, each if isinstance(each, list) else [each], line) for number, each, line in records)
            return table_of(name, grid, wanted, layout.header, unit, on_broken)
        keys = {"text": record} if isinstance(record, str) else record if isinstance(record, dict) else {}
        for key in keys:
            if key not in places:
                # "Text" in one record is the "text" of the others, unless it stands beside it.
                at = folded.setdefault(fold_name(key), len(columns))
                if at == len(columns) or columns[at] in keys:
                    at = len(columns)
                    columns.append(key)
                places[key] = at
        widest = max(widest, len(keys))
        if len(columns) > widest + MOST_SCATTERED_KEYS:
            raise InputError(
                f"{name}, {unit} {number}: over {MOST_SCATTERED_KEYS:,} different keys, and each would be a column: "
                'give the records the same keys, as in {"id": ..., "text": ...}'
            )
        if wanted.labelled or count < SAMPLE_ROWS:  # an export may start with many rows that have no label yet
            fields.add((columns[places[key]], value) for key, value in keys.items())
    if not columns:
        raise InputError(f"{name} has no rows: a row must be an object or a text")

    def rows() -> Iterator[Row]:
        for number, given, line in records:
            record = {"text": given} if isinstance(given, str) else given
            if not isinstance(record, dict):
                cause = "a row must be an object or a text"
                on_broken(BrokenLine(f"{name}, {unit} {number}: {cause}", line or json.dumps(record)))
                continue
            cells = [None] * len(columns)
            for key, value in record.items():
                if key in places:
                    cells[places[key]] = value
                elif (at := folded.get(fold_name(key))) is not None and columns[at] not in record:
                    cells[at] = value
                elif not table.late_key:
                    table.late_key = key
            yield Row(number, cells, line, record)

    table = Table(name, columns, rows(), unit=unit).with_fields(fields)
    return table
