"""A public set of abuse in a filter's own labels, as the catalogue knows what the set's labels mean."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from khichdi.data.labels.harmless import harmless_of_two
from khichdi.data.labels.spelling import key_of
from khichdi.data.public.catalogue import AbuseLabels
from khichdi.data.tasks import NONE, Task
from khichdi.tables import Table, spell

_Record = Mapping[str, str]


class Translated(NamedTuple):
    table: Table  # with a column for each of the tasks
    tasks: list[str]
    judged: dict[str, list[str]]  # for each multi-label task, those of its labels that the set judges


def translated(table: Table, meanings: AbuseLabels, tasks: Sequence[Task]) -> Translated:
    """A task whose labels the set has already is left as it is."""
    rows = list(table.rows)
    records = [dict(zip(table.columns, row.cells, strict=True)) for row in rows]
    cells = {record[column] for record in records for column in meanings.columns}
    found = {key_of(label) for cell in cells for label in cell.split(",")}
    new: dict[str, list[str]] = {}
    judged = {}
    for task in tasks:
        if found.issuperset(map(key_of, task.labels)):
            continue
        kinds = [key_of(label) for label in task.labels if key_of(label) in meanings.kinds]
        if task.is_multi and kinds:
            judged[task.name] = kinds
            new[task.name] = [_kinds(record, meanings, kinds) for record in records]
        elif not task.is_multi and (harmless := harmless_of_two(task.labels)) is not None:
            names = {False: spell(task.labels[harmless]), True: spell(task.labels[1 - harmless]), None: ""}
            new[task.name] = [names[meanings.is_abusive(record)] for record in records]

    for task_name, column in new.items():
        for record, cell in zip(records, column, strict=True):
            record[task_name] = cell
    notes = [f"{table.name}: its labels are read as {_described(task, judged)}" for task in tasks if task.name in new]
    table = replace(
        table,
        columns=list(dict.fromkeys([*table.columns, *new])),
        rows=(row._replace(cells=list(record.values())) for row, record in zip(rows, records, strict=True)),
        notes=[*table.notes, *notes],
    )
    return Translated(table, list(new), judged)


def _kinds(record: _Record, meanings: AbuseLabels, kinds: Sequence[str]) -> str:
    has_kind = meanings.kinds_of(record)
    return ",".join(kind for kind in kinds if has_kind[kind]) or NONE


def _described(task: Task, judged: Mapping[str, Sequence[str]]) -> str:
    if task.is_multi:
        return f"{task.name}, of which it judges {', '.join(judged[task.name])}"
    return " and ".join(repr(spell(label)) for label in task.labels)
