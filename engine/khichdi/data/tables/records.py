"""Formats whose rows carry their own names: JSON, JSON Lines, and fastText's `__label__` lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from khichdi.data.tables.grid import table_of
from khichdi.data.tables.table import SAMPLE_ROWS, Row, Table, Wanted, fold_name
from khichdi.errors import InputError
from khichdi.settings import Layout

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]?")
_MOST_LIKELY_COLUMNS = 50
_Numbered = Iterable[tuple[int, Any]]


def read_json(name: str, text: str, layout: Layout, wanted: Wanted) -> Table:
    """A list of objects, texts or lists, perhaps inside an object; or an object of columns, as pandas writes."""
    content = _parse(name, text, 1)
    if isinstance(content, dict):
        content = _unwrap(content, wanted)
    if not isinstance(content, list):
        raise InputError(f"{name} must hold a list of rows")
    return _table_of(name, enumerate(content, start=1), enumerate(content, start=1), layout, wanted, "record")


def read_json_lines(
    name: str, lines: Iterable[str], again: Iterable[str] | None, layout: Layout, wanted: Wanted
) -> Table:
    """`again` gives the same lines, to gather the keys from. Without it the first records must have them all."""

    def parsed(lines: Iterable[str]) -> _Numbered:
        return ((number, _parse(name, line, number)) for number, line in enumerate(lines, start=1) if line.strip())

    records = parsed(lines)
    first = list(islice(records, SAMPLE_ROWS))
    return _table_of(name, chain(first, records), first if again is None else parsed(again), layout, wanted, "line")


def read_fasttext(name: str, lines: Iterable[str]) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines, start=1):
            labels = set(FASTTEXT_LABEL.findall(line))
            if len(labels) > 1:
                raise InputError(f"{name}, line {number}: several labels on one text: use a column for each task")
            if line.strip():
                yield Row(number, [FASTTEXT_LABEL.sub("", line).strip(), "".join(labels)])

    return Table(name, ["text", "label"], rows())


def _parse(name: str, text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}, line {first_line}: JSON nested too deeply, or a number too long") from None


def _unwrap(content: dict[str, Any], wanted: Wanted) -> list[Any]:
    values = list(content.values())
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        return [content["columns"], *content["data"]]
    lists_of_objects = [each for each in values if isinstance(each, list) and each and isinstance(each[0], dict)]
    if len(lists_of_objects) == 1:
        return lists_of_objects[0]
    if values and all(isinstance(each, list) and len(each) == len(values[0]) for each in values):
        return [dict(zip(content, cells, strict=True)) for cells in zip(*values, strict=True)]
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


def _table_of(name: str, records: _Numbered, for_keys: _Numbered, layout: Layout, wanted: Wanted, unit: str) -> Table:
    def as_object(number: int, record: Any) -> dict[str, Any]:
        if not isinstance(record, dict | str):
            raise InputError(f"{name}, {unit} {number}: a row must be an object or a text")
        return {"text": record} if isinstance(record, str) else record

    places: dict[str, int] = {}
    columns: list[str] = []
    for number, record in for_keys:
        if isinstance(record, list) and not columns:
            grid = (Row(number, each if isinstance(each, list) else [each]) for number, each in records)
            return table_of(name, grid, wanted, layout.header, unit)
        for key in (keys := as_object(number, record)):
            if key not in places:
                # "Text" in one record is the "text" of the others, unless it stands beside it.
                twins = [places[old] for old in places if fold_name(old) == fold_name(key) and old not in keys]
                places[key] = twins[0] if twins else len(columns)
                columns += [] if twins else [key]
    if not columns:
        raise InputError(f"{name} is empty")

    def rows() -> Iterator[Row]:
        for number, record in records:
            cells = [None] * len(columns)
            for key, value in as_object(number, record).items():
                if key not in places:
                    raise InputError(f"{name}, {unit} {number}: the first records lack the key {key!r}: give a file")
                cells[places[key]] = value
            yield Row(number, cells)

    return Table(name, columns, rows(), unit=unit)
