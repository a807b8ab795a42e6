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


def show_slices(page: Page, found: Slices) -> None:
    if not found.by:
        return
    whole, right = found.whole, next(iter(found.whole.shares))
    page.heading(f"Slices of {whole.card.task}", 3)
    page.paragraph(
        f"The lowest {_TITLES[right]} comes first, with 95% intervals in brackets. False alarms and misses are of "
        f"{list_some(list(map(repr, whole.alarm.positive))) or 'no class'}"
        + ", all but the commonest class (`khichdi evaluate --positive` chooses others)" * whole.alarm.is_guess
        + "."
    )
    for way in found.by:
        shown = [*found.by[way][:_MOST_SHOWN], whole]
        if len(found.by[way]) == 1:
            page.paragraph(f"By {way}, every row is in one slice: {shown[0].name}.")
            continue
        names = [right, "macro_f1", "false_alarm_rate", "miss_rate"]
        names = [name for name in names if any(name in each.scores for each in found.by[way])]
        rows = ([quote(each.name), f"{len(each.rows):,}", *(_cell(each, name) for name in names)] for each in shown)
        page.table([way, "rows", *map(_TITLES.__getitem__, names)], rows)
        if (left := len(found.by[way]) - _MOST_SHOWN) > 0:
            page.paragraph(f"{left:,} better slices are left out. `khichdi evaluate --json` has them all.")


def show_checks(page: Page, checks: Sequence[Check]) -> None:
    """Of a requirement on many slices: those that fail it, or else the one that comes nearest."""
    failed = {check.requirement for check in checks if not check.passed}
    count = len({check.requirement for check in checks})
    page.heading(f"Requirements: {count - len(failed)} of {count} met")
    rows = []
    for _, run in groupby(checks, lambda check: (check.requirement, check.task)):
        own = list(run)
        for each in [check for check in own if not check.passed][:_MOST_SHOWN] or own[:1]:
            where = each.slice + f", the worst of {len(own)}" * (each.passed and len(own) > 1)
            result = "met" if each.passed else "FAILED"
            rows.append([each.requirement, result, f"{each.value:.4f}", each.task, where, f"{each.rows:,}"])
    page.table(["requirement", "result", "score", "task", "slice", "rows"], rows)


def _cell(rows: Slice, name: str) -> str:
    if name not in rows.scores:
        return "n/a"
    interval = " ({:.2f} to {:.2f})".format(*rows.intervals[name]) if name in rows.intervals else ""
    return f"{rows.scores[name]:.3f}{interval}"
