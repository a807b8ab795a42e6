"""Two systems on the same rows of one task: is the second better, and where do they differ?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.evaluation.metrics import HEADLINES
from khichdi.evaluation.ordering import Ordering
from khichdi.evaluation.paired import Difference, Paired
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.verdict import Verdict, trained_on_warning
from khichdi.settings import Metric

RISK = 0.05  # of naming a winner among equal systems


class ChangedRow(NamedTuple):
    """One that one system has right and the other wrong."""

    line: int
    text: str
    label: str
    a: str
    b: str
    source: str | None  # if the rows come from several


@dataclass(frozen=True)
class TaskComparison:
    a: Scorecard
    b: Scorecard
    metric: Metric
    trained_shares: tuple[float, float] = (0, 0)  # of the rows, for each side that is a model

    @cached_property
    def means(self) -> tuple[dict[str, float], dict[str, float]]:
        return self.a.confusion.means(), self.b.confusion.means()

    @cached_property
    def score(self) -> str:
        return deciding_score(self.metric, self.a)

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """B minus A."""
        found = self._paired.differences()
        return {name: found[name] for name in HEADLINES if name in found}

    @cached_property
    def orderings(self) -> dict[str, tuple[float, float, Difference]]:
        """AUC and average precision, if both sides have probabilities: A's, B's, and B's minus A's."""
        a, b = Ordering.of_all_rows(self.a), Ordering.of_all_rows(self.b)
        if not (a and b):
            return {}
        return {name: (a.means[name], b.means[name], gain) for name, gain in b.gains_over(a).items()}

    @cached_property
    def p_values(self) -> dict[str, float]:
        return self._paired.p_values()

    @property
    def winner(self) -> str | None:
        if self.p_values[self.score] >= RISK:
            return None
        return "B" if self.differences[self.score].mean > 0 else "A"

    @cached_property
    def mended(self) -> NDArray[np.int64]:
        """The rows that A has wrong and B has right."""
        return np.flatnonzero(self.b.is_right & ~self.a.is_right)

    @cached_property
    def broken(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.a.is_right & ~self.b.is_right)

    @cached_property
    def f1_by_class(self) -> dict[str, tuple[float, float]]:
        """A's and B's."""
        of_a = self.a.confusion.by_class()["f1"].tolist()
        of_b = self.b.confusion.by_class()["f1"].tolist()
        return {label: (a, b) for label, a, b in zip(self.a.labels, of_a, of_b, strict=True)}

    @cached_property
    def verdict(self) -> Verdict:
        text, next_step = self._finding()
        warnings = favour_warnings(dict(zip("AB", self.trained_shares, strict=True)))
        if warnings:
            next_step = "Compare them on rows that neither was trained on."
        return Verdict(text, next_step, warnings)

    def changed_rows(self, rows: NDArray[np.int64]) -> list[ChangedRow]:
        examples = self.a.examples.subset(rows)
        labels = self.a.answers(self.a.targets[rows])
        of_a = self.a.answers(self.a.predictions[rows])
        of_b = self.b.answers(self.b.predictions[rows])
        sources: Sequence[str | None] = examples.sources or [None] * len(rows)
        return list(map(ChangedRow, examples.lines, examples.texts, labels, of_a, of_b, sources))

    def as_json(self, most: int) -> dict[str, Any]:
        """With at most that many of the mended rows, and of the broken ones."""
        scores = {name: self._score_as_json(name) for name in self.differences}
        for name, (a, b, gain) in self.orderings.items():
            scores[name] = {"a": a, "b": b, "difference": gain.mean, "interval": [gain.low, gain.high], "p_value": None}
        return {
            "rows": len(self.a.targets),
            "metric": self.score,
            **scores[self.score],
            "winner": self.winner,
            **self.verdict.as_json(),
            "scores": scores,
            "f1_by_class": {label: {"a": a, "b": b} for label, (a, b) in self.f1_by_class.items()},
            "mended": len(self.mended),
            "broken": len(self.broken),
            "mended_rows": [row._asdict() for row in self.changed_rows(self.mended[:most])],
            "broken_rows": [row._asdict() for row in self.changed_rows(self.broken[:most])],
        }

    def _score_as_json(self, name: str) -> dict[str, Any]:
        of_a, of_b = self.means
        difference = self.differences[name]
        return {
            "a": of_a[name],
            "b": of_b[name],
            "difference": difference.mean,
            "interval": [difference.low, difference.high],
            "p_value": self.p_values[name],
        }

    @cached_property
    def _paired(self) -> Paired:
        return Paired(self.a.targets, self.a.predictions, self.b.predictions, len(self.a.labels), self.a.weights)

    def _finding(self) -> tuple[str, str]:
        """And the next step."""
        title = HEADLINES[self.score]
        of_a, of_b = (f"{means[self.score]:.3f}" for means in self.means)
        if np.array_equal(self.a.predictions, self.b.predictions):
            return f"A and B give the same answer on every row, for {title} {of_a}.", "Choose by speed or by cost."
        mean, low, high = self.differences[self.score]
        figures = (
            f"{title} goes from {of_a} to {of_b} "
            f"({mean:+.3f}, 95% interval {low:+.3f} to {high:+.3f}, p {spell_p(self.p_values[self.score], '= ')})."
        )
        if self.winner == "B":
            next_step = "Take B, if you can live with the rows that it breaks." if len(self.broken) else "Take B."
            return f"B is better than A: {figures}", next_step
        if self.winner == "A":
            return f"B is worse than A: {figures}", "Keep A. The broken rows show what B lacks."
        return f"These rows cannot tell A from B: {figures}", "If a gap within that interval matters, label more rows."


def deciding_score(metric: Metric, card: Scorecard) -> str:
    """With several labels a row, exact match stands in for accuracy."""
    name = metric.replace("-", "_")
    return name if name in card.confusion.means() else "exact_match"


def favour_warnings(trained_shares: Mapping[str, float]) -> list[str]:
    """The shares are by the systems' letters."""
    return [
        f"{letter}: {trained_on_warning(share)}, which favours it" for letter, share in trained_shares.items() if share
    ]


def spell_p(value: float, equals: str = "") -> str:
    return "< 0.001" if value < 0.001 else f"{equals}{value:.3f}"
