"""A comparison of two systems, and the spread over several runs, as people read them."""

from collections.abc import Sequence

import numpy as np

from khichdi.evaluation.comparison import TaskComparison, spell_p
from khichdi.evaluation.metrics import HEADLINES
from khichdi.evaluation.scorecard import Scorecard
from khichdi.reports.sections import Page, note_cut, place, quote


def show_comparison(page: Page, found: TaskComparison, most: int) -> None:
    a, b, (first, second) = found.a, found.b, found.means
    page.heading(f"{a.task}: {len(a.targets):,} labelled rows")
    page.verdict(found.verdict, a.task)
    scores = []
    for name, (mean, low, high) in found.differences.items():
        gain = f"{mean:+.4f}", f"{low:+.3f} to {high:+.3f}", spell_p(found.p_values[name])
        scores.append([HEADLINES[name], f"{first[name]:.4f}", f"{second[name]:.4f}", *gain])
    page.table(["", "A", "B", "B - A", "95% interval", "p"], scores)
    f1s = (card.confusion.by_class()["f1"] for card in (a, b))
    classes = (
        [label, f"{one:.3f}", f"{other:.3f}", f"{other - one:+.3f}", f"{rows:,}"]
        for label, one, other, rows in zip(a.labels, *f1s, a.confusion.support, strict=True)
    )
    page.table(["F1 of", "A", "B", "B - A", "rows"], classes)
    for title, rows in {"Mended by B": found.mended, "Broken by B": found.broken}.items():
        page.heading(f"{title}: {len(rows):,}", 3)
        if changes := found.changes(rows[:most]):
            cells = ([place(each.source, each.line), each.label, each.a, each.b, quote(each.text)] for each in changes)
            page.table(["line", "label", "A", "B", "text"], cells)
        note_cut(page, len(changes), len(rows))


def show_spread(page: Page, runs: Sequence[Sequence[Scorecard]], title: str) -> None:
    """`runs` has each run's cards. A run has none for a task that its rows lack."""
    for task in dict.fromkeys(card.task for cards in runs for card in cards):
        means = [card.confusion.means() for cards in runs for card in cards if card.task == task]
        page.heading(f"{task}: {title}")
        rows = []
        for name in (name for name in HEADLINES if name in means[0]):
            scores = np.array([each[name] for each in means])
            spread = f"{scores.std(ddof=1):.4f}" if len(scores) > 1 else "n/a"
            rows.append([HEADLINES[name], f"{scores.mean():.4f}", spread, f"{scores.min():.4f}", f"{scores.max():.4f}"])
        page.table([f"{len(means)} runs", "mean", "standard deviation", "lowest", "highest"], rows)
