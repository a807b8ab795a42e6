"""Reading one source: to train on, to score a model on, or for its texts alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from khichdi.data import columns
from khichdi.data.examples import Examples
from khichdi.data.gathering import Gathered, gather
from khichdi.data.labels.spelling import key_of
from khichdi.data.queued import Queue
from khichdi.data.sources import LabelColumns, Source
from khichdi.data.tasks import Task
from khichdi.errors import InputError, list_some
from khichdi.settings import Layout
from khichdi.tables import Table, open_table


def read_for_training(
    source: Source, *, kept: Sequence[str] = (), multi_label: bool | None = False, find_groups: bool = False
) -> Gathered:
    """If `multi_label` is None, a column's lists decide.

    With `find_groups`, the cells of any column that names a thread or an author are kept too.
    """
    labels = source.labels or source.usual_labels
    wanted = _columns_in(labels)
    expected = [source.text or "text", *(wanted or ["label"]), source.weight, source.group]
    with open_table(source.rows, source.layout, names=expected, labelled=True) as table:
        queue = Queue.of(table)
        if queue and not wanted:
            wanted = queue.tasks_to_learn()
        given = [columns.named_column(table, name, "--label") for name in wanted]
        roles = {role: name for role, name in [("weight", source.weight), ("group", source.group)] if name is not None}
        role_at = {role: columns.named_column(table, name, f"--{role}") for role, name in roles.items()}
        taken = list(role_at.values())
        text_at = columns.text_column(table, source.text, taken=taken + (given or _usual_label_columns(table)))
        label_at = columns.label_columns(table, wanted, text_at, taken)
        for role, at in role_at.items():
            if at in (text_at, *label_at):
                raise InputError(
                    f"{table.name}: column {roles[role]!r} cannot be both the {role} and a text or a label"
                )

        if labels and isinstance(labels, Mapping):
            names, label_at = list(labels), given
        else:
            names = [_task_name(table, at, is_given=bool(given), is_alone=len(label_at) == 1) for at in label_at]
        if len(set(names)) < len(names):
            raise InputError(f"{table.name}: two label columns have one name: rename one")
        with_sets = [*source.judged, *(queue.with_sets if queue else ())] if multi_label is None else []
        tasks = [Task(name, [], is_multi=bool(multi_label) or name in with_sets) for name in names]

        if source.group:
            kept = [*kept, source.group]
        elif find_groups:
            kept = [*kept, *columns.group_columns(table, {text_at, *label_at, *taken})]
        gathered = gather(
            table,
            text_at,
            list(zip(tasks, label_at, strict=True)),
            maps=source.maps,
            weight_at=role_at.get("weight"),
            kept=[*kept, *queue.marks] if queue else kept,
            label_names=source.layout.label_names,
            find_sets=multi_label is None and not queue,
        )
    rows, label_columns = queue.for_training(gathered) if queue else gathered
    return Gathered(replace(rows, groups=rows.columns[source.group]) if source.group else rows, label_columns)


def read_for_scoring(source: Source, tasks: Sequence[Task], text_column: str, kept: Sequence[str] = ()) -> Gathered:
    """A column for each of a model's tasks. One that the source lacks has no labelled row."""
    wanted = _columns_in(source.labels)
    expected = ["text", source.text, text_column, *wanted, *(task.name for task in tasks)]
    with open_table(source.rows, source.layout, names=expected, labelled=True) as table:
        queue = Queue.of(table)
        named = {task.name: table.find(task.name) for task in tasks}
        given = [columns.named_column(table, name, "--label") for name in wanted]
        taken = {at for at in [*named.values(), *given] if at is not None}
        text_at = columns.text_column(table, source.text, [text_column], taken)
        if given:
            label_at = _in_order_of_tasks(source.labels, given, named)
        elif queue:
            label_at = queue.columns_for(tasks)
        else:
            label_at = [
                columns.column_of_task(
                    table, task.name, list(map(key_of, task.known_classes)), {text_at, *taken}, source.maps
                )
                for task in tasks
            ]
        if all(at is None for at in label_at):
            raise InputError(
                f"{table.name} has no column {' or '.join(map(repr, named))}, and none with the model's labels. It has "
                f"{list_some(list(map(repr, table.columns)), 10)}: see --label, --map, --separator and --header"
            )
        places = list(zip(tasks, label_at, strict=True))
        kept = [*kept, *queue.marks] if queue else kept
        gathered = gather(table, text_at, places, maps=source.maps, kept=kept, label_names=source.layout.label_names)
    return queue.completed(gathered) if queue else gathered


def read_texts(path: Path | Table, layout: Layout, text_column: str, text: str | None = None) -> Examples:
    """With no task."""
    with open_table(path, layout, names=["text", text, text_column]) as table:
        queue = Queue.of(table)
        gathered = gather(table, columns.text_column(table, text, [text_column]), kept=queue.marks if queue else ())
    return (queue.completed(gathered) if queue else gathered).rows


def _columns_in(labels: LabelColumns) -> list[str]:
    return list(labels.values() if isinstance(labels, Mapping) else labels)


def _usual_label_columns(table: Table) -> list[int]:
    return [at for at in [table.find("label"), *columns.answer_columns(table)] if at is not None]


def _in_order_of_tasks(labels: LabelColumns, given: list[int], named: Mapping[str, int | None]) -> list[int | None]:
    """The columns that a user gave. `named` has, by task, any column of that name."""
    if isinstance(labels, Mapping):
        by_task = dict(zip(labels, given, strict=True))
        return [by_task.get(task) for task in named]
    if set(given) <= set(named.values()):
        return [at if at in given else None for at in named.values()]
    if len(given) != len(named):
        raise InputError(f"give --label once for each task, in this order: {', '.join(named)}")
    return list(given)


def _task_name(table: Table, column: int, *, is_given: bool, is_alone: bool) -> str:
    """The column's name, unless that is only a tool's word for where it keeps labels."""
    nested = table.fields.get(column)
    if nested and nested.question:
        return nested.question
    if not is_given and (nested or column in columns.answer_columns(table)):
        return "label"
    if table.has_header and table.columns[column]:
        return table.columns[column]
    return "label" if is_alone else f"label{column + 1}"
