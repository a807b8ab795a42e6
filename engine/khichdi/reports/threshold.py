"""What a threshold buys, and what it costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from khichdi.evaluation.metrics import HEADLINES
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.verdict import Verdict
from khichdi.model.decisions import Threshold
from khichdi.reports.report import Report, amend_report
from khichdi.reports.sections import Page

_HIGH_COST = 0.05  # in macro F1


@dataclass(frozen=True, kw_only=True)
class ThresholdChange:
    label: str
    threshold: Threshold
    doubtful_share: float
    promise: str  # such as "precision is at least 0.9"
    doubt: str | None  # why the promise may not hold
    cards: Mapping[str, Scorecard]  # on the same rows, by title: the first with no threshold, then "before" and "after"

    def show(self, page: Page) -> None:
        page.verdict(self._verdict(), "the threshold")
        if self.cards["after"].source != "held-out":
            page.paragraph("This model does not remember its training rows: that holds only if it never saw these.")
        self._show_scores(page)
        band = f"{self.threshold.doubtful_from:.3f} to {self.threshold.doubtful_to:.3f}"
        row = [f"{self.threshold.least:.3f}", band if self.doubtful_share else "none", f"{self.doubtful_share:.1%}"]
        page.table(["threshold", "doubtful", "share to review"], [row])

    def _verdict(self) -> Verdict:
        without = next(iter(self.cards.values())).confusion.macro_f1
        with_it = self.cards["after"].confusion.macro_f1
        cost = f"The task's macro F1 is {with_it:.3f} with it, and {without:.3f} with no threshold."
        is_costly = without - with_it > _HIGH_COST
        warnings = [f"The threshold costs {without - with_it:.3f} of macro F1"] if is_costly else []
        if self.doubt:
            return Verdict(
                f"For {self.label!r}, {self.promise} on these rows, but that is no promise for others. {cost}",
                f"Label more rows, above all of {self.label!r}, and set it again.",
                [self.doubt, *warnings],
            )
        if is_costly:
            next_step = (
                f"Keep it only if {self.label!r} matters more than the rest. "
                "If not, ask for less, or undo it with `khichdi threshold MODEL --remove`."
            )
        else:
            next_step = "Use the model, and have a person check the rows that `khichdi predict` marks as doubtful."
        text = f"For {self.label!r} on new rows like these, {self.promise}, with 95% confidence. {cost}"
        return Verdict(text, next_step, warnings)

    def _show_scores(self, page: Page) -> None:
        columns = {title: self._scores(card) for title, card in self.cards.items()}
        rows = []
        for name, after in columns["after"].items():
            change = after - columns["before"][name]
            rows.append([name, *(f"{scores[name]:.3f}" for scores in columns.values()), f"{change:+.3f}"])
        card = self.cards["after"]
        page.paragraph(f"On {len(card.targets):,} {card.source} rows:")
        page.table(["", *columns, "change"], rows)

    def _scores(self, card: Scorecard) -> dict[str, float]:
        """By title."""
        label_at = card.labels.index(self.label)
        by_class = card.confusion.by_class()
        means = card.confusion.means()
        of_label = {f"{name} of {self.label}": by_class[name][label_at] for name in ("precision", "recall")}
        return of_label | {title: means[name] for name, title in HEADLINES.items() if name in means}


def report_threshold(folder: Path, head: str, amendment: Report | None) -> None:
    """Keep the folder's report current. With None, the head's threshold has been removed."""
    amend_report(folder, f"threshold {head}", amendment)
