"""Two systems side by side, several in order, and the spread over several runs, as people read them."""

from collections.abc import Sequence

import numpy as np

from khichdi.evaluation.comparison import RISK, TaskComparison, spell_p
from khichdi.evaluation.metrics import HEADLINES
from khichdi.evaluation.ordering import ORDER_SCORES
from khichdi.evaluation.ranking import TaskRanking
from khichdi.evaluation.scorecard import Scorecard
from khichdi.reports.sections import Page, note_cut, place, quote, spell_interval


def show_comparison(page: Page, comparison: TaskComparison, most: int) -> None:
    card = comparison.a
    page.heading(f"{card.task}: {len(card.targets):,} labelled rows")
    page.verdict(comparison.verdict, card.task)

    of_a, of_b = comparison.means
    scores = []
    for name, (mean, low, high) in comparison.differences.items():
        gain = f"{mean:+.4f}", f"{low:+.3f} to {high:+.3f}", spell_p(comparison.p_values[name])
        scores.append([HEADLINES[name], f"{of_a[name]:.4f}", f"{of_b[name]:.4f}", *gain])
    for name, (a, b, (mean, low, high)) in comparison.orderings.items():
        scores.append([ORDER_SCORES[name], f"{a:.4f}", f"{b:.4f}", f"{mean:+.4f}", f"{low:+.3f} to {high:+.3f}", ""])
    page.table(["", "A", "B", "B - A", "95% interval", "p"], scores)

    classes = []
    for (label, (a, b)), row_count in zip(comparison.f1_by_class.items(), card.confusion.support, strict=True):
        classes.append([label, f"{a:.3f}", f"{b:.3f}", f"{b - a:+.3f}", f"{row_count:,}"])
    page.table(["F1 of", "A", "B", "B - A", "rows"], classes)

    for title, rows in {"Mended by B": comparison.mended, "Broken by B": comparison.broken}.items():
        page.heading(f"{title}: {len(rows):,}", level=3)
        shown = comparison.changed_rows(rows[:most])
        if shown:
            cells = [[place(row.source, row.line), row.label, row.a, row.b, quote(row.text)] for row in shown]
            page.table(["line", "label", "A", "B", "text"], cells)
        note_cut(page, shown=len(shown), total=len(rows))


def show_ranking(page: Page, ranking: TaskRanking) -> None:
    card = ranking.ranked[0].card
    page.heading(f"{card.task}: {len(card.targets):,} labelled rows")
    page.verdict(ranking.verdict, card.task)
    other_scores = [name for name in HEADLINES if name in card.confusion.means() and name != ranking.score]
    by_letter = {entrant.letter: entrant.order_scores() for entrant in ranking.entrants}
    order_scores = ORDER_SCORES if any(by_letter.values()) else {}
    rows = []
    for entrant in ranking.ranked:
        means = entrant.card.confusion.means()
        ordered = by_letter[entrant.letter]
        gap = ranking.gap_to_best(entrant)
        rows.append(
            [
                f"({entrant.letter}) {entrant.name}",
                f"{means[ranking.score]:.4f}",
                spell_interval(entrant.card.intervals[ranking.score]),
                f"{gap.difference:.4f}" if gap else "",
                spell_p(gap.corrected_p_value) if gap else "",
                ", ".join(ranking.beaten_by(entrant)),
                *(f"{means[name]:.4f}" for name in other_scores),
                *(f"{ordered[name]:.4f}" if ordered else "n/a" for name in order_scores),
            ]
        )
    header = ["system", HEADLINES[ranking.score], "95% interval", "behind the best", "p", "beats"]
    page.table([*header, *(HEADLINES[name] for name in other_scores), *order_scores.values()], rows)
    page.paragraph(
        f"One system beats another if their paired test gives p under {RISK}, "
        f"after Holm's correction for all {len(ranking.gaps)} pairs. The p shown is against the best, and corrected."
    )


def show_spread(page: Page, runs: Sequence[Sequence[Scorecard]], title: str) -> None:
    """`runs` has each run's cards. A run has none for a task that its rows lack."""
    cards = [card for run in runs for card in run]
    for task in dict.fromkeys(card.task for card in cards):
        means_by_run = [card.confusion.means() for card in cards if card.task == task]
        rows = []
        for name, score_title in HEADLINES.items():
            if name in means_by_run[0]:
                scores = np.array([means[name] for means in means_by_run])
                spread = f"{scores.std(ddof=1):.4f}" if len(scores) > 1 else "n/a"
                rows.append([score_title, f"{scores.mean():.4f}", spread, f"{scores.min():.4f}", f"{scores.max():.4f}"])
        page.heading(f"{task}: {title}")
        page.table([f"{len(means_by_run)} runs", "mean", "standard deviation", "lowest", "highest"], rows)
