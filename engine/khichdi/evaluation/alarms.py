"""False alarms and misses: which classes count as an alarm, and how often one is wrongly given or withheld."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from khichdi.data.labels.harmless import says_harmless, says_no
from khichdi.data.labels.spelling import key_of
from khichdi.errors import InputError, list_some
from khichdi.evaluation.outcomes import Interval, effective_rows
from khichdi.evaluation.scorecard import Scorecard


class Share(NamedTuple):
    hits: float
    rows: float

    @classmethod
    def of(cls, is_hit: NDArray[np.bool_], weights: NDArray | None) -> Self:
        """Rows of unequal weight count as fewer."""
        if weights is None:
            return cls(int(is_hit.sum()), len(is_hit))
        rows = float(effective_rows(weights.sum(), weights @ weights))
        return cls(rows * min(float(np.average(is_hit, weights=weights)), 1), rows)

    @property
    def value(self) -> float:
        return self.hits / self.rows

    @property
    def interval(self) -> Interval:
        """Clopper and Pearson's. A bootstrap would say that 0 of 5 is certainly 0."""
        hits, rest = self.hits, self.rows - self.hits
        low, high = betaincinv([hits, hits + 1], [rest + 1, rest], [0.025, 0.975]).tolist()
        return low if hits else 0.0, high if rest else 1.0


class Alarm(NamedTuple):
    """Of one task. A row is an alarm if it has any of the positive classes."""

    positive: list[str]
    is_guess: bool  # whether only the sizes of the classes speak for it
    is_due: NDArray[np.bool_]  # (rows,)
    is_given: NDArray[np.bool_]
    weights: NDArray | None

    @classmethod
    def of(cls, card: Scorecard, wanted: Sequence[str] = ()) -> Self:
        """By default every label of a set, or every class but the one named as harmless, or else but the commonest."""
        keys = list(map(key_of, card.labels))
        is_positive = np.isin(keys, list(map(key_of, wanted)))
        is_guess = False
        if not is_positive.any() and card.is_multi:
            is_positive = np.ones(len(keys), bool)
        elif not is_positive.any():
            is_positive = np.array([not (says_harmless(key) or says_no(key)) for key in keys])
            is_guess = bool(is_positive.all())
            if is_guess:
                is_positive[card.examples.commonest_class(0)] = False
        positive = np.flatnonzero(is_positive)
        return cls(
            positive=[card.labels[label] for label in positive],
            is_guess=is_guess,
            is_due=card.holds(card.targets, positive),
            is_given=card.holds(card.predictions, positive),
            weights=card.weights,
        )

    def rates(self, rows: NDArray[np.int64]) -> dict[str, Share]:
        """Those that these rows can show."""
        at_risk = {"false_alarm_rate": rows[~self.is_due[rows]], "miss_rate": rows[self.is_due[rows]]}
        return {
            name: Share.of(
                self.is_due[some] != self.is_given[some], None if self.weights is None else self.weights[some]
            )
            for name, some in at_risk.items()
            if len(some)
        }


def check_positive(cards: Sequence[Scorecard], wanted: Sequence[str]) -> None:
    labels = {key_of(label): repr(label) for card in cards for label in card.labels}
    unknown = [label for label in wanted if key_of(label) not in labels]
    if unknown:
        raise InputError(
            f"there is no class {unknown[0]!r}: give --positive one of {list_some([*labels.values()], 30)}"
        )
