"""A model's word rules as people read them: their listing, and the answers that they change."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from khichdi.data.examples import Examples
from khichdi.evaluation.verdict import Verdict
from khichdi.model.model import Model
from khichdi.model.predictions import prediction_columns
from khichdi.reports.naming import count_rules
from khichdi.reports.report import Report, amend_report
from khichdi.rules.rule import Listed
from khichdi.runtime.console import print_table
from khichdi.tables import spell
from khichdi.tables.files import STANDARD_STREAM
from khichdi.tables.writing import write_table
from khichdi.text.mojibake import as_written

_LONGEST_SHOWN = 100


class _ChangedAnswer(NamedTuple):
    row: int
    task: str
    before: str
    after: str


def print_rules(model: Model, *, raw_cells: bool) -> None:
    """As CSV, since there may be thousands."""
    rows = [list(rule.listed(model.heads)) for rule in model.rules]
    write_table(STANDARD_STREAM, list(Listed._fields), [rows], [], line_end="\n", raw_cells=raw_cells)


def print_changed_answers(rows: Examples, *, before: Model, after: Model, most: int) -> None:
    changes = _changed_answers(rows.texts, before, after)
    table = []
    for change in changes[:most]:
        line = rows.lines[change.row] if rows.lines else change.row + 1
        table.append([str(line), change.task, change.before, change.after, _shortened(rows.texts[change.row])])
    if table:
        print_table(["line", "task", "before", "after", "text"], table)
    changed_rows = {change.row for change in changes}
    summary = f"The answer changes for {len(changed_rows):,} of {len(rows.texts):,} rows"
    print(f"{summary}: --most shows more" if len(changes) > most else summary)


def report_rules(folder: Path, model: Model) -> None:
    """Keep the folder's report current, once a change to the rules has been saved."""
    amendment = Report("Rules")
    text = f"The model now has {count_rules(model)}, which `khichdi rules` lists."
    amendment.verdict(Verdict(text, "Score it again with `khichdi evaluate`, which counts them."), "the rules")
    amend_report(folder, "rules", amendment if model.rules else None)


def _changed_answers(texts: Sequence[str], before: Model, after: Model) -> list[_ChangedAnswer]:
    changes = []
    by_task = zip(before.tasks, _answers(before, texts), _answers(after, texts), strict=True)
    for task, old_answers, new_answers in by_task:
        for row, (old, new) in enumerate(zip(old_answers, new_answers, strict=True)):
            if old != new:
                changes.append(_ChangedAnswer(row, task.name, before=spell(old), after=spell(new)))
    return sorted(changes, key=lambda change: change.row)


def _answers(model: Model, texts: Sequence[str]) -> list[list[Any]]:
    """By task."""
    return [task.labels for task in prediction_columns(model, texts, review=False, reasons=False)]


def _shortened(text: str) -> str:
    text = as_written(text)
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"
