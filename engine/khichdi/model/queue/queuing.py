"""From tables of any length to the file that people label."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from khichdi.data.columns import text_column
from khichdi.data.queued import PICKED, PREDICTED, PROBABILITY, RANDOM, STANDS_FOR, TEXT
from khichdi.data.sources import Source
from khichdi.data.tasks import NONE
from khichdi.data.texts import text_batches
from khichdi.errors import InputError, list_some
from khichdi.model.model import Model
from khichdi.model.predictions import prediction_columns
from khichdi.model.queue.label_studio import as_tasks, labelling_config
from khichdi.model.queue.picking import Pick, Picker
from khichdi.runtime.console import note
from khichdi.settings import OutFormat
from khichdi.tables import Row, fold_name, open_table, spell
from khichdi.tables.broken import OnBroken
from khichdi.tables.files import STANDARD_STREAM
from khichdi.tables.forms import DropDown, SheetForm
from khichdi.tables.writing import output_format, write_table
from khichdi.text.mojibake import as_written

Columns = dict[str, Sequence[Any]]
_LONGEST_CELL = 4000  # characters. A sheet holds 32,767, and may need seven to escape one
_DECIMALS = 3


def offer_rows(picker: Picker, model: Model, source: Source, on_broken: OnBroken) -> None:
    usual_text = model.origin.text_column
    tasks = [task.name for task in model.tasks]
    names = [TEXT, source.text, usual_text, *tasks]
    with open_table(source.rows, source.layout, names=names, on_broken=on_broken) as table:
        text_at = text_column(table, source.text, [usual_text], tasks=tasks)
        others = {at: name for at, name in enumerate(table.columns[: table.width]) if at != text_at}
        clashing = [name for name in others.values() if _is_name_in_a_queue(name, model)]
        kept = {at: name for at, name in others.items() if name not in clashing}
        if clashing:
            table.notes.append(f"{table.name}: left out, as a queue has such columns of its own: {list_some(clashing)}")

        def keep(row: Row) -> list[dict[str, Any]]:
            return [{name: row.cells[at] for at, name in kept.items()}]

        for cells, texts in text_batches(table, text_at, keep, on_broken):
            picker.read(texts, cells)
        note(*source.notes, *table.notes)


def write_queue(picker: Picker, model: Model, out: Path, *, form: OutFormat | None, raw_cells: bool) -> None:
    picks = picker.picks()
    if picker.trained_on:
        note(f"Rows that the model was trained on are passed over: {picker.trained_on:,}")
    if not picks:
        raise InputError("no row is left to label: give texts that the model was not trained on")
    columns = _columns(model, picks)
    rows: list[Any] = list(zip(*columns.values(), strict=True))
    match output_format(out, form):
        case "json":
            rows = as_tasks(model.tasks, [dict(zip(columns, row, strict=True)) for row in rows])
            note("These are tasks for Label Studio, with this labelling config:", labelling_config(model.tasks))
        case "xlsx":
            rows = [list(map(_fitting_a_sheet, row)) for row in rows]
    write_table(out, list(columns), [rows], form=form, raw_cells=raw_cells, to_fill_in=_sheet_form(model))
    at_random = sum(pick.picked == RANDOM for pick in picks)
    place = "" if out == STANDARD_STREAM else f" in {out}"
    note(f"Queued {len(picks):,} of {picker.rows:,} rows{place}, {at_random:,} of them at random")


def _is_name_in_a_queue(name: str, model: Model) -> bool:
    tasks = [fold_name(task.name) for task in model.tasks]
    name = fold_name(name)
    is_a_score = name.endswith(PREDICTED) or name.startswith(tuple(task + PROBABILITY for task in tasks))
    return is_a_score or name in (TEXT, PICKED, STANDS_FOR, *tasks)


def _columns(model: Model, picks: Sequence[Pick]) -> Columns:
    """The text and the blank labels come first, where people look."""
    texts = [pick.candidate.text for pick in picks]
    columns: Columns = {TEXT: list(map(as_written, texts))}
    columns |= {task.name: [None] * len(picks) for task in model.tasks}
    for task, found in zip(model.tasks, prediction_columns(model, texts, review=False, reasons=False), strict=True):
        columns[task.name + PREDICTED] = list(map(spell, found.labels))
        if task.is_multi:
            names = [f"{task.name}{PROBABILITY}_{spell(label)}" for label in task.labels]
            columns.update(zip(names, found.probabilities.T.tolist(), strict=True))
        else:
            columns[task.name + PROBABILITY] = found.probability
    columns[PICKED] = [pick.picked for pick in picks]
    columns[STANDS_FOR] = [round(pick.stands_for, _DECIMALS) for pick in picks]
    for name in dict.fromkeys(name for pick in picks for name in pick.candidate.cells):
        columns[name] = [pick.candidate.cells.get(name) for pick in picks]
    return columns


def _sheet_form(model: Model) -> SheetForm:
    """Several labels are typed with commas between them, so their list must not be strict."""
    drop_downs = {}
    for column, task in enumerate(model.tasks, start=1):
        labels = list(map(spell, task.labels))
        drop_downs[column] = DropDown([*labels, NONE] if task.is_multi else labels, is_strict=not task.is_multi)
    return SheetForm(drop_downs, prose=0)


def _fitting_a_sheet(cell: Any) -> Any:
    """One endless comment must not stop the whole queue."""
    return f"{spell(cell)[:_LONGEST_CELL]}…" if len(spell(cell)) > _LONGEST_CELL else cell
