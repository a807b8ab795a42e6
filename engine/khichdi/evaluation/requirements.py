"""What a model must reach to be released, such as `script=Latin:recall[abusive]>=0.8`.

A gate that passes by mistake is worse than none. So a requirement that cannot be checked is refused.
"""

import operator
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from khichdi.data.labels.spelling import key_of, label_key
from khichdi.errors import InputError, list_some
from khichdi.evaluation.slices import Slice, Slices
from khichdi.runtime.console import note
from khichdi.tables import fold_name

_FORM = re.compile(
    r"""(?: (?P<by>[^=:\[]+) (?: = (?P<slice>.+) )? : )?
        (?: (?P<task>[^:\[]+) \. )? \s* (?P<score>[\w-]+)
        (?: \[ (?P<label>.+) \] )? \s*
        (?P<sign>[<>]=?) \s* (?P<bound>[0-9]*\.?[0-9]+)""",
    re.VERBOSE,
)
_SIGNS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_OF_A_CLASS = ("precision", "recall", "f1")
_RATES = ("false_alarm_rate", "miss_rate")
_ERRORS = (*_RATES, "calibration_error")  # less is better
_MEANS = (f"{mean}_{name}" for name in reversed(_OF_A_CLASS) for mean in ("macro", "weighted", "micro"))
_SCORES = ("accuracy", "exact_match", *_MEANS, *_ERRORS)
_DECIMALS = 12  # so that a score equal to the bound is not off by a rounding


class Check(NamedTuple):
    """One requirement on one slice of one task."""

    requirement: str
    task: str
    slice: str
    rows: int
    value: float
    passed: bool


class Requirement(NamedTuple):
    written: str
    by: str | None
    slice: str | None  # with `by` and without this, it holds for every slice
    task: str | None
    score: str
    label: str | None
    sign: str
    bound: float

    @classmethod
    def parse(cls, written: str) -> Self:
        if not (found := _FORM.fullmatch(written.strip())):
            raise InputError(
                f"cannot read the requirement {written!r}: write it in quotes, as in 'macro_f1>=0.8', "
                "'recall[CLASS]>=0.7' or 'script:miss_rate<=0.2'"
            )
        parts: dict[str, Any] = {name: part and part.strip() for name, part in found.groupdict().items()}
        parts.update(score=found["score"].lower().replace("-", "_"), bound=float(found["bound"]))
        own = cls(written, **parts)
        if own.score not in (_SCORES if own.label is None else _OF_A_CLASS):
            raise own._refused(f"choose from {', '.join([*_SCORES, *(f'{name}[CLASS]' for name in _OF_A_CLASS)])}")
        if own.bound > 1:
            raise own._refused("scores go from 0 to 1")
        if own.sign.startswith("<") != (own.score in _ERRORS):
            raise own._refused("less is better, so write <=" if own.score in _ERRORS else "more is better, so write >=")
        return own

    def checks(self, tasks: Sequence[Slices]) -> list[Check]:
        """On every task and slice that it is about, and that has its score. The worst slice comes first."""
        names = [each.whole.card.task for each in tasks]
        if self.task is not None:
            tasks = [each for each, name in zip(tasks, names, strict=True) if fold_name(name) == fold_name(self.task)]
            if not tasks:
                raise self._refused(f"no task {self.task!r} is scored, only {', '.join(names)}")
        if self.label is not None:
            labels = [label for each in tasks for label in each.whole.card.labels]
            if not (tasks := [each for each in tasks if key_of(self.label) in map(key_of, each.whole.card.labels)]):
                raise self._refused(f"there is no class {self.label!r}, only {list_some(labels, 30)}")
        return [check for each in tasks for check in self._checks_on(each)]

    def _checks_on(self, task: Slices) -> list[Check]:
        name, alarm = task.whole.card.task, task.whole.alarm
        if self.score in _RATES and alarm.is_guess:
            raise self._refused(f"say with --positive which classes of {name} are an alarm")
        slices = self._slices(task)
        values = [(each, value) for each in slices if (value := self._value(each)) is not None]
        if not values:
            has = ", ".join(dict.fromkeys(score for each in slices for score in each.scores))
            raise self._refused(f"these rows of {name} cannot show that score. They have {has}")
        scored = {each.name for each, _ in values}
        if unscored := [each.name for each in slices if each.name not in scored]:
            note(f"{self.written} is not checked on slices whose rows cannot show that score: {list_some(unscored)}")
        holds = _SIGNS[self.sign]
        return [
            Check(self.written, name, each.name, len(each.rows), value, holds(round(value, _DECIMALS), self.bound))
            for each, value in sorted(values, key=operator.itemgetter(1), reverse=self.score in _ERRORS)
        ]

    def _slices(self, task: Slices) -> list[Slice]:
        every = [task.whole] if self.by is None else task.by[self.by]
        named = [each for each in every if self.slice is None or label_key(each.name) == label_key(self.slice)]
        if not named:
            raise self._refused(f"no row has that {self.by}. They have {list_some([each.name for each in every], 30)}")
        return named

    def _value(self, rows: Slice) -> float | None:
        card = rows.card
        if self.label is not None:
            return rows.class_score(list(map(key_of, card.labels)).index(key_of(self.label)), self.score)
        if self.score == "calibration_error":
            return card.reliability.error if card.has_probabilities and self.by is None else None
        return rows.scores.get(self.score)

    def _refused(self, cause: str) -> InputError:
        return InputError(f"cannot check the requirement {self.written!r}: {cause}")
