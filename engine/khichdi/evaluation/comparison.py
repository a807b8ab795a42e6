"""Two systems on the same rows of one task: is the second better, and where do they differ?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.evaluation.metrics import HEADLINES
from khichdi.evaluation.paired import Difference, Paired
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.verdict import Verdict, trained_on_warning
from khichdi.settings import Metric

RISK = 0.05  # of naming a winner between two equal systems


class Change(NamedTuple):
    """A row that one system has right and the other wrong."""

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

    @property
    def score(self) -> str:
        """The one that decides."""
        return name if (name := self.metric.replace("-", "_")) in self.differences else "exact_match"

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """B minus A."""
        found = self._paired.differences()
        return {name: found[name] for name in HEADLINES if name in found}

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
        return np.flatnonzero(self.b.is_right > self.a.is_right)

    @cached_property
    def broken(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.b.is_right < self.a.is_right)

    @cached_property
    def verdict(self) -> Verdict:
        shares = zip("AB", self.trained_shares, strict=True)
        warnings = [f"{side}: {trained_on_warning(share)}, which favours it" for side, share in shares if share]
        text, next_step = self._finding()
        return Verdict(text, "Compare them on rows that neither was trained on." if warnings else next_step, warnings)

    def changes(self, rows: NDArray[np.int64]) -> list[Change]:
        found, sides = self.a.examples.subset(rows), (self.a.targets, self.a.predictions, self.b.predictions)
        sources: Sequence[str | None] = found.sources or [None] * len(rows)
        return list(map(Change, found.lines, found.texts, *(self.a.answers(side[rows]) for side in sides), sources))

    def as_json(self, most: int) -> dict[str, Any]:
        """With at most that many of the mended rows, and of the broken ones."""
        first, second = self.means
        scores = {
            name: {"a": first[name], "b": second[name], "difference": mean, "interval": [low, high]}
            | {"p_value": self.p_values[name]}
            for name, (mean, low, high) in self.differences.items()
        }
        changed = {"mended": self.mended, "broken": self.broken}
        f1s = (card.confusion.by_class()["f1"].tolist() for card in (self.a, self.b))
        return {
            "rows": len(self.a.targets),
            "metric": self.score,
            **scores[self.score],
            "winner": self.winner,
            **self.verdict.as_json(),
            "scores": scores,
            "f1_by_class": {label: {"a": a, "b": b} for label, a, b in zip(self.a.labels, *f1s, strict=True)},
            **{name: len(rows) for name, rows in changed.items()},
            **{
                f"{name}_rows": [each._asdict() for each in self.changes(rows[:most])] for name, rows in changed.items()
            },
        }

    @cached_property
    def _paired(self) -> Paired:
        return Paired(self.a.targets, self.a.predictions, self.b.predictions, len(self.a.labels))

    def _finding(self) -> tuple[str, str]:
        first, second = (f"{each[self.score]:.3f}" for each in self.means)
        title, (mean, low, high) = HEADLINES[self.score], self.differences[self.score]
        if np.array_equal(self.a.predictions, self.b.predictions):
            return f"A and B give the same answer on every row, for {title} {first}.", "Choose by speed or by cost."
        figures = (
            f"{title} goes from {first} to {second} "
            f"({mean:+.3f}, 95% interval {low:+.3f} to {high:+.3f}, p {spell_p(self.p_values[self.score], '= ')})."
        )
        if self.winner == "B":
            unless = ", if you can live with the rows that it breaks" * bool(len(self.broken))
            return f"B is better than A: {figures}", f"Take B{unless}."
        if self.winner == "A":
            return f"B is worse than A: {figures}", "Keep A. The broken rows show what B lacks."
        return f"These rows cannot tell A from B: {figures}", "If a gap within that interval matters, label more rows."


def spell_p(value: float, equals: str = "") -> str:
    return "< 0.001" if value < 0.001 else f"{equals}{value:.3f}"
