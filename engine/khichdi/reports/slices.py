"""Slices and requirements as people read them."""

from collections.abc import Sequence
from itertools import groupby

from khichdi.errors import list_some
from khichdi.evaluation.metrics import HEADLINES
from khichdi.evaluation.requirements import Check
from khichdi.evaluation.slices import Slice, Slices
from khichdi.reports.sections import Page, quote

_MOST_SHOWN = 50
_TITLES = HEADLINES | {"false_alarm_rate": "false alarms", "miss_rate": "misses"}


def show_slices(page: Page, slices: Slices) -> None:
    if not slices.by:
        return
    whole = slices.whole
    share_right = next(iter(whole.shares))  # accuracy, or exact match
    positive = list_some(list(map(repr, whole.alarm.positive))) or "no class"
    if whole.alarm.is_guess:
        positive += ", all but the commonest class (`khichdi evaluate --positive` chooses others)"
    page.heading(f"Slices of {whole.card.task}", level=3)
    page.paragraph(
        f"The lowest {_TITLES[share_right]} comes first, with 95% intervals in brackets. "
        f"False alarms and misses are of {positive}."
    )
    for way, parts in slices.by.items():
        if len(parts) == 1:
            page.paragraph(f"By {way}, every row is in one slice: {parts[0].name}.")
            continue
        wanted = [share_right, "macro_f1", "false_alarm_rate", "miss_rate"]
        names = [name for name in wanted if any(name in part.scores for part in parts)]
        rows = []
        for part in [*parts[:_MOST_SHOWN], whole]:
            rows.append([quote(part.name), f"{len(part.rows):,}", *(_score_cell(part, name) for name in names)])
        page.table([way, "rows", *(_TITLES[name] for name in names)], rows)
        if len(parts) > _MOST_SHOWN:
            left_out = len(parts) - _MOST_SHOWN
            page.paragraph(f"{left_out:,} better slices are left out. `khichdi evaluate --json` has them all.")


def show_checks(page: Page, checks: Sequence[Check]) -> None:
    requirements = {check.requirement for check in checks}
    failed = {check.requirement for check in checks if not check.passed}
    page.heading(f"Requirements: {len(requirements - failed)} of {len(requirements)} met")
    rows = []
    for _, of_one_requirement in groupby(checks, key=lambda check: (check.requirement, check.task)):
        rows += _check_rows(list(of_one_requirement))
    page.table(["requirement", "result", "score", "task", "slice", "rows"], rows)


def _check_rows(checks: Sequence[Check]) -> list[list[str]]:
    """Of a requirement on many slices: those that fail it, or else the one that comes nearest."""
    failed = [check for check in checks if not check.passed]
    rows = []
    for check in failed[:_MOST_SHOWN] or checks[:1]:
        result = "met" if check.passed else "FAILED"
        where = check.slice if failed or len(checks) == 1 else f"{check.slice}, the worst of {len(checks)}"
        rows.append([check.requirement, result, f"{check.value:.4f}", check.task, where, f"{check.rows:,}"])
    return rows


def _score_cell(part: Slice, name: str) -> str:
    if name not in part.scores:
        return "n/a"
    if name not in part.intervals:
        return f"{part.scores[name]:.3f}"
    low, high = part.intervals[name]
    return f"{part.scores[name]:.3f} ({low:.2f} to {high:.2f})"
