"""What a threshold buys, and what it costs."""

from collections.abc import Mapping
from typing import NamedTuple

from khichdi.evaluation.metrics import HEADLINES
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.verdict import Verdict
from khichdi.reports.sections import Page

_HIGH_COST = 0.05  # in macro F1


class ThresholdChange(NamedTuple):
    label: str
    promise: str  # such as "precision is at least 0.9"
    doubt: str | None  # why the promise may not hold
    cards: Mapping[
        str, Scorecard
    ]  # on the same rows, by title: the first with no threshold, and the last with the new one

    def verdict(self) -> Verdict:
        plain, *_, after = self.cards.values()
        was, now = plain.confusion.macro_f1, after.confusion.macro_f1
        cost = f"The task's macro F1 is {now:.3f} with it, and {was:.3f} with no threshold."
        warnings = [self.doubt] if self.doubt else []
        if is_costly := was - now > _HIGH_COST:
            warnings.append(f"The threshold costs {was - now:.3f} of macro F1")
        if self.doubt:
            text = f"For {self.label!r}, {self.promise} on these rows, but that is no promise for others. {cost}"
            return Verdict(text, f"Label more rows, above all of {self.label!r}, and set it again.", warnings)
        next_step = (
            f"Keep it only if {self.label!r} matters more than the rest. "
            "If not, ask for less, or undo it with `khichdi threshold MODEL --remove`."
            if is_costly
            else "Use the model, and have a person check the rows that `khichdi predict` marks as doubtful."
        )
        text = f"For {self.label!r} on new rows like these, {self.promise}, with 95% confidence. {cost}"
        return Verdict(text, next_step, warnings)

    def show_scores(self, page: Page) -> None:
        confusions, (*_, after) = [card.confusion for card in self.cards.values()], self.cards.values()
        at, means = after.labels.index(self.label), [each.means() for each in confusions]
        scores = {
            f"{name} of {self.label}": [each.by_class()[name][at] for each in confusions]
            for name in ("precision", "recall")
        } | {title: [own[name] for own in means] for name, title in HEADLINES.items() if name in means[0]}
        rows = ([name, *(f"{each:.3f}" for each in own), f"{own[-1] - own[-2]:+.3f}"] for name, own in scores.items())
        page.paragraph(f"On {len(after.targets):,} {after.source} rows:")
        page.table(["", *self.cards, "change"], rows)
