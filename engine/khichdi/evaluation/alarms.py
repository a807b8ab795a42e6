"""False alarms and misses: which classes count as an alarm, and how often one is wrongly given or withheld."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from khichdi.data.examples import key_of
from khichdi.data.labels.harmless import says_harmless, says_no
from khichdi.data.tasks import YES
from khichdi.errors import InputError, list_some
from khichdi.evaluation.outcomes import Interval
from khichdi.evaluation.set_scorecard import Card


class Share(NamedTuple):
    hits: int
    rows: int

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

    @classmethod
    def of(cls, card: Card, wanted: Sequence[str] = ()) -> Self:
        """By default every label of a set, or every class but the one named as harmless, or else but the commonest."""
        keys, is_multi = list(map(key_of, card.labels)), card.targets.ndim == 2
        is_positive, is_guess = np.isin(keys, list(map(key_of, wanted))), False
        if not is_positive.any():
            is_harmless = np.array([not is_multi and (says_harmless(key) or says_no(key)) for key in keys])
            is_guess = not (is_multi or is_harmless.any())
            is_positive = np.arange(len(keys)) != card.confusion.support.argmax() if is_guess else ~is_harmless
        due, given = (
            (each[:, is_positive] == YES).any(1) if is_multi else is_positive[each]
            for each in (card.targets, card.predictions)
        )
        return cls(list(compress(card.labels, is_positive)), is_guess, due, given)

    def rates(self, rows: NDArray[np.int64]) -> dict[str, Share]:
        """Those that these rows can show."""
        due, given = self.is_due[rows], self.is_given[rows]
        errors = {"false_alarm_rate": given[~due], "miss_rate": ~given[due]}
        return {name: Share(int(own.sum()), len(own)) for name, own in errors.items() if len(own)}


def check_positive(cards: Sequence[Card], wanted: Sequence[str]) -> None:
    labels = {key_of(label): repr(label) for card in cards for label in card.labels}
    if unknown := [label for label in wanted if key_of(label) not in labels]:
        raise InputError(
            f"there is no class {unknown[0]!r}: give --positive one of {list_some([*labels.values()], 30)}"
        )
