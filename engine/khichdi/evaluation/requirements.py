"""What a model must reach to be released, such as `script=Latin:recall[abusive]>=0.8`.

A gate that passes by mistake is worse than none. So a requirement that cannot be checked is refused.
"""

import operator
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from khichdi.data.labels.spelling import key_of, label_key
from khichdi.errors import InputError, list_some
from khichdi.evaluation.ordering import ORDER_SCORES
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
_SCORES = ("accuracy", "exact_match", *_MEANS, *ORDER_SCORES, *_ERRORS)
_COUNTING_MISSES = ("recall", "f1", "miss_rate", *ORDER_SCORES)  # the ends of scores' names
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
        found = _FORM.fullmatch(written.strip())
        if not found:
            raise InputError(
                f"cannot read the requirement {written!r}: write it in quotes, as in 'macro_f1>=0.8', "
                "'recall[CLASS]>=0.7' or 'script:miss_rate<=0.2'"
            )
        parts: dict[str, Any] = {name: part and part.strip() for name, part in found.groupdict().items()}
        parts.update(score=found["score"].lower().replace("-", "_"), bound=float(found["bound"]))
        requirement = cls(written, **parts)
        requirement._check_sense()
        return requirement

    def checks(self, tasks: Sequence[Slices]) -> list[Check]:
        """On every task and slice that it is about, and that has its score. The worst slice comes first."""
        if self.task is not None:
            names = [task.whole.card.task for task in tasks]
            tasks = [task for task in tasks if fold_name(task.whole.card.task) == fold_name(self.task)]
            if not tasks:
                raise self._refused(f"no task {self.task!r} is scored, only {', '.join(names)}")
        if self.label is not None:
            labels = [label for task in tasks for label in task.whole.card.labels]
            tasks = [task for task in tasks if key_of(self.label) in map(key_of, task.whole.card.labels)]
            if not tasks:
                raise self._refused(f"there is no class {self.label!r}, only {list_some(labels, 30)}")
        return [check for task in tasks for check in self._checks_on(task)]

    def _check_sense(self) -> None:
        if self.score not in (_SCORES if self.label is None else (*_OF_A_CLASS, *ORDER_SCORES)):
            choices = [*_SCORES, *(f"{name}[CLASS]" for name in (*_OF_A_CLASS, *ORDER_SCORES))]
            raise self._refused(f"choose from {', '.join(choices)}")
        if self.bound > 1:
            raise self._refused("scores go from 0 to 1")
        is_error = self.score in _ERRORS
        if self.sign.startswith("<") != is_error:
            raise self._refused("less is better, so write <=" if is_error else "more is better, so write >=")

    def _checks_on(self, task: Slices) -> list[Check]:
        name = task.whole.card.task
        if self.score in _RATES and task.whole.alarm.is_guess:
            raise self._refused(f"say with --positive which classes of {name} are an alarm")
        slices = self._slices(task)
        checks, unscored = [], []
        for part in slices:
            value = self._value(part)
            if value is None:
                unscored.append(part.name)
            else:
                passed = _SIGNS[self.sign](round(value, _DECIMALS), self.bound)
                if passed:
                    self._check_misses_can_show(part)
                checks.append(Check(self.written, name, part.name, len(part.rows), value, passed))
        if not checks:
            offered = ", ".join(dict.fromkeys(score for part in slices for score in part.scores))
            raise self._refused(f"these rows of {name} cannot show that score. They have {offered}")
        if unscored:
            note(f"{self.written} is not checked on slices whose rows cannot show that score: {list_some(unscored)}")
        return sorted(checks, key=lambda check: check.value, reverse=self.score in _ERRORS)

    def _check_misses_can_show(self, rows: Slice) -> None:
        if not self.score.endswith(_COUNTING_MISSES):
            return
        for label in rows.found_only_at_the_top():
            if self.label is None or key_of(label) == key_of(self.label):
                where = "the queue" if self.by is None else f"the slice {rows.name}"
                raise self._refused(
                    f"no random row of {where} is {label!r}, so nothing shows what the model misses: "
                    "label more random rows (see --random-share)"
                )

    def _slices(self, task: Slices) -> list[Slice]:
        every = [task.whole] if self.by is None else task.by[self.by]
        named = [part for part in every if self.slice is None or label_key(part.name) == label_key(self.slice)]
        if not named:
            raise self._refused(f"no row has that {self.by}. They have {list_some([part.name for part in every], 30)}")
        return named

    def _value(self, rows: Slice) -> float | None:
        card = rows.card
        if self.label is not None:
            return rows.class_score(list(map(key_of, card.labels)).index(key_of(self.label)), self.score)
        if self.score == "calibration_error":
            return card.reliability.error if card.has_probabilities and self.by is None else None
        if self.score in ORDER_SCORES:
            return rows.ordering.means[self.score] if rows.ordering else None
        return rows.scores.get(self.score)

    def _refused(self, cause: str) -> InputError:
        return InputError(f"cannot check the requirement {self.written!r}: {cause}")
