"""A task's scores on some of its rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.evaluation.alarms import Alarm, Share
from khichdi.evaluation.metrics import Confusion, SetConfusion
from khichdi.evaluation.ordering import ORDER_SCORES, Ordering
from khichdi.evaluation.outcomes import Interval
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.slicing import USUAL, Cut, cut

KnownCuts = dict[tuple[str, ...], dict[str, Cut]]  # by the texts, then by the way to cut them
ALL_ROWS = "(all rows)"
_ROWS_TO_RESAMPLE = 30


@dataclass(frozen=True)
class Slice:
    name: str
    card: Scorecard
    alarm: Alarm
    rows: NDArray[np.int64]  # among the card's

    @property
    def confusion(self) -> Confusion | SetConfusion:
        return self.card.confusion_in(self.rows)

    @cached_property
    def right(self) -> Share:
        return Share.of(
            self.card.is_right[self.rows], None if self.card.weights is None else self.card.weights[self.rows]
        )

    @cached_property
    def shares(self) -> dict[str, Share]:
        name = "exact_match" if self.card.is_multi else "accuracy"
        return {name: self.right} | self.alarm.rates(self.rows)

    @cached_property
    def scores(self) -> dict[str, float]:
        """Rows that all have one label get no mean over classes: one wrong answer would halve their macro F1."""
        means = self.confusion.means() if self._is_mixed else {}
        return means | {name: share.value for name, share in self.shares.items()}

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """Resampling a few rows, or rows that are all right, would give a mean a far too narrow one."""
        can_resample = self._is_mixed and len(self.rows) >= _ROWS_TO_RESAMPLE and 0 < self.right.value < 1
        exact = {name: share.interval for name, share in self.shares.items()}
        return (self.confusion.intervals() if can_resample else {}) | exact

    @cached_property
    def ordering(self) -> Ordering | None:
        return Ordering.of(self.card, self.alarm.positive, self.rows)

    def class_score(self, label: int, name: str) -> float | None:
        """Its precision, recall, f1, auc or average_precision, if the rows can show that."""
        if name in ORDER_SCORES:
            return self.ordering.of_label(label).get(name) if self.ordering else None
        is_true = self.card.holds(self.card.targets[self.rows], [label]).any()
        is_predicted = self.card.holds(self.card.predictions[self.rows], [label]).any()
        if is_true or (is_predicted and name != "recall"):
            return float(self.confusion.by_class()[name][label])
        return None

    def found_only_at_the_top(self) -> list[str]:
        """The classes that a queue's random rows lack. The model found these rows itself, so they show no miss."""
        is_random = self.card.examples.is_random
        if is_random is None:
            return []
        drawn = np.intersect1d(self.rows, np.flatnonzero(is_random))
        by_label = zip(self.card.labels, map(self.card.is_member, range(len(self.card.labels))), strict=True)
        return [label for label, is_member in by_label if is_member[self.rows].any() and not is_member[drawn].any()]

    def as_json(self) -> dict[str, Any]:
        names = [*self.card.confusion.means(), "false_alarm_rate", "miss_rate"]
        counts = {name: list(share) for name, share in self.shares.items()}
        scores = {name: self.scores.get(name) for name in names}
        return {"slice": self.name, "rows": len(self.rows), **scores, "intervals": self.intervals, "counts": counts}

    @property
    def _is_mixed(self) -> bool:
        true = self.card.targets[self.rows]
        return bool((true != true[0]).any())


@dataclass(frozen=True)
class Slices:
    """Of one task."""

    whole: Slice
    by: dict[str, list[Slice]]  # for each way to cut the rows, the worst first

    @classmethod
    def of(
        cls, card: Scorecard, ways: Iterable[str] = (), terms: Sequence[str] = (), positive: Sequence[str] = ()
    ) -> Self:
        whole = Slice(ALL_ROWS, card, Alarm.of(card, positive), np.arange(len(card.targets)))
        return cls(whole, {way: _worst_first(whole, cut(card.examples, way, terms)) for way in ways})

    def with_usual(self, known: KnownCuts | None = None) -> Self:
        """For a report. A tagger's rows are single words, which these ways do not fit.

        Tasks that are given the same `known` cut the same texts only once.
        """
        rows = self.whole.card.examples
        cuts = {} if known is None else known.setdefault(tuple(rows.texts), {})
        ways = [way for way in USUAL if way not in self.by and self.whole.card.unit == "rows"]
        cuts |= {way: cut(rows, way) for way in ways if way not in cuts}
        return replace(self, by=self.by | {way: _worst_first(self.whole, cuts[way]) for way in ways})

    def as_json(self) -> dict[str, Any]:
        scores = self._with_ordering(self.whole.card.as_json())
        if not self.by:
            return scores
        rates = {name: self.whole.scores.get(name) for name in ("false_alarm_rate", "miss_rate")}
        slices = {way: [part.as_json() for part in parts] for way, parts in self.by.items()}
        return scores | {"positive": self.whole.alarm.positive, **rates, "slices": slices}

    def _with_ordering(self, scores: dict[str, Any]) -> dict[str, Any]:
        """A score that the rows cannot show is None."""
        ordering, absent = self.whole.ordering, dict.fromkeys(ORDER_SCORES)
        for label, of_class in enumerate(scores["classes"].values()):
            of_class |= absent | (ordering.of_label(label) if ordering else {})
        if not ordering:
            return scores | absent
        return scores | ordering.means | {"intervals": scores["intervals"] | ordering.intervals}


def _worst_first(whole: Slice, parts: Cut) -> list[Slice]:
    slices = (replace(whole, name=name, rows=np.array(rows)) for name, rows in parts.items())
    return sorted(slices, key=lambda part: (part.right.value, -len(part.rows), part.name))
