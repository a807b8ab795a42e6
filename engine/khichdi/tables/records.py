"""JSON and JSON Lines, whose rows carry their own column names."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from khichdi.errors import InputError
from khichdi.settings import Layout
from khichdi.tables.broken import BrokenLine, OnBroken, stop
from khichdi.tables.documents import rows_of_document, rows_of_page
from khichdi.tables.exports import EXPORTS
from khichdi.tables.grid import table_of
from khichdi.tables.nested import Fields
from khichdi.tables.table import SAMPLE_ROWS, Row, Table, Wanted, first_of, fold_name

MOST_SCATTERED_KEYS = 1000  # beyond those of the widest record: every row gets a cell for each
_Records = Iterable[tuple[int, Any, str]]  # each with its number, and its line if it has one


def read_json(name: str, text: str, layout: Layout, wanted: Wanted, on_broken: OnBroken) -> Table:
    """A list of objects, texts or lists, perhaps inside an object; or an object of columns, as pandas writes."""
    for export in EXPORTS:
        text = export.json_in(text)
    try:
        document = _parse(name, text, first_line=1)
    except BrokenLine as error:  # here one bad line spoils the whole file, so it cannot be skipped
        raise InputError(str(error)) from None
    rows = rows_of_document(document, wanted)
    if rows is None:
        raise InputError(f"{name} must hold a list of rows")
    records = [(number, record, "") for number, record in enumerate(rows, start=1)]
    return _table_of(name, records, records, layout, wanted, "record", on_broken)


def read_json_lines(
    name: str, lines: Iterable[str], again: Iterable[str] | None, layout: Layout, wanted: Wanted, on_broken: OnBroken
) -> Table:
    """`again` gives the same lines, to find every key in. Without it, the first records decide the columns."""

    def parsed(lines: Iterable[str], on_broken: OnBroken) -> _Records:
        are_pages = None
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                record = _parse(name, line, number)
            except BrokenLine as error:
                on_broken(error)
                continue
            if are_pages is None:
                are_pages = bool(rows_of_page(record, wanted))
            rows = rows_of_page(record, wanted) if are_pages else None
            if rows is None:
                yield number, record, line
            else:
                yield from ((number, row, "") for row in rows)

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


def _table_of(
    name: str, records: _Records, for_keys: _Records, layout: Layout, wanted: Wanted, unit: str, on_broken: OnBroken
) -> Table:
    places: dict[str, int] = {}  # each key's column
    columns: list[str] = []
    folded: dict[str, int] = {}  # the same, whatever the key's letter case
    fields = Fields()
    widest = 0
    for count, (number, record, _) in enumerate(for_keys):
        if isinstance(record, list) and not columns:
            grid = (Row(number, row if isinstance(row, list) else [row], line) for number, row, line in records)
            return table_of(name, grid, wanted, layout.header, unit, on_broken)
        if isinstance(record, str):
            record = {"text": record}
        keys = record if isinstance(record, dict) else {}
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
                    continue
                at = folded.get(fold_name(key))
                if at is not None and columns[at] not in record:
                    cells[at] = value
                elif not table.late_key:
                    table.late_key = key
            yield Row(number, cells, line, record)

    table = Table(name, columns, rows(), unit=unit).with_fields(fields)
    return table
