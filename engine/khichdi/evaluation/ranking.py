"""Three or more systems on the same rows of one task: their order, and which of the gaps are more than luck."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

from khichdi.evaluation.comparison import RISK, deciding_score, favour_warnings
from khichdi.evaluation.metrics import HEADLINES
from khichdi.evaluation.ordering import ORDER_SCORES, Ordering
from khichdi.evaluation.paired import Paired
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.verdict import Verdict
from khichdi.settings import Metric

LETTERS = ascii_uppercase  # one for each system. With many more, no corrected p could fall below RISK


class Entrant(NamedTuple):
    letter: str
    name: str
    card: Scorecard
    trained_share: float  # of the rows

    def order_scores(self) -> dict[str, float]:
        """AUC and average precision, if it has probabilities."""
        ordering = Ordering.of_all_rows(self.card)
        return ordering.means if ordering else {}


class Gap(NamedTuple):
    ahead: str  # a letter
    behind: str
    difference: float
    p_value: float
    corrected_p_value: float  # for the number of pairs


@dataclass(frozen=True)
class TaskRanking:
    entrants: Sequence[Entrant]
    metric: Metric

    @cached_property
    def score(self) -> str:
        return deciding_score(self.metric, self.entrants[0].card)

    @cached_property
    def ranked(self) -> list[Entrant]:
        """The best first."""
        return sorted(self.entrants, key=self._score_of, reverse=True)

    @cached_property
    def gaps(self) -> list[Gap]:
        """Of every pair. The rows choose the best, so its pairs alone would be too few to correct for."""
        pairs = list(combinations(self.ranked, 2))
        p_values = [self._p_value(ahead.card, behind.card) for ahead, behind in pairs]
        gaps = []
        for (ahead, behind), p_value, corrected in zip(pairs, p_values, holm_corrected(p_values), strict=True):
            difference = self._score_of(ahead) - self._score_of(behind)
            gaps.append(Gap(ahead.letter, behind.letter, difference, p_value=p_value, corrected_p_value=corrected))
        return gaps

    def gap_to_best(self, entrant: Entrant) -> Gap | None:
        best = self.ranked[0]
        return next((gap for gap in self.gaps if (gap.ahead, gap.behind) == (best.letter, entrant.letter)), None)

    def beaten_by(self, entrant: Entrant) -> list[str]:
        """The letters of those that it beats."""
        return sorted(gap.behind for gap in self.gaps if gap.ahead == entrant.letter and gap.corrected_p_value < RISK)

    @cached_property
    def close_to_best(self) -> list[str]:
        """The letters of the others that the best does not beat."""
        best, *others = self.ranked
        beaten = self.beaten_by(best)
        return [entrant.letter for entrant in others if entrant.letter not in beaten]

    @cached_property
    def verdict(self) -> Verdict:
        best = self.ranked[0]
        lead = f"{best.letter} has the highest {HEADLINES[self.score]}, {self._score_of(best):.3f}"
        if self.close_to_best:
            text = f"{lead}, but these rows cannot tell it from {' or '.join(self.close_to_best)}."
            next_step = "Choose among those by speed or by cost. If the gap matters, label more rows."
        else:
            text = f"{lead}, and is better than each of the others."
            next_step = f"Take {best.letter}. `khichdi compare` on two systems lists the rows where they differ."
        warnings = favour_warnings({entrant.letter: entrant.trained_share for entrant in self.entrants})
        if warnings:
            next_step = "Compare them on rows that none was trained on."
        return Verdict(text, next_step, warnings)

    def as_json(self) -> dict[str, Any]:
        best = self.ranked[0]
        return {
            "rows": len(best.card.targets),
            "metric": self.score,
            "winner": None if self.close_to_best else best.letter,
            **self.verdict.as_json(),
            "systems": [self._entrant_as_json(entrant) for entrant in self.ranked],
            "pairs": [gap._asdict() for gap in self.gaps],
        }

    def _entrant_as_json(self, entrant: Entrant) -> dict[str, Any]:
        means = entrant.card.confusion.means()
        return {
            "letter": entrant.letter,
            "name": entrant.name,
            **{name: means[name] for name in HEADLINES if name in means},
            **dict.fromkeys(ORDER_SCORES) | entrant.order_scores(),
            "interval": list(entrant.card.intervals[self.score]),
            "beats": self.beaten_by(entrant),
        }

    def _score_of(self, entrant: Entrant) -> float:
        return entrant.card.confusion.means()[self.score]

    def _p_value(self, first: Scorecard, second: Scorecard) -> float:
        paired = Paired(first.targets, first.predictions, second.predictions, len(first.labels), first.weights)
        return paired.p_values()[self.score]


def holm_corrected(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down method. The chance that any equal pair falls below a risk is at most that risk."""
    order = np.argsort(p_values, kind="stable")
    tests_left = np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values)[order] * tests_left)
    return np.minimum(corrected, 1).tolist()
