"""What a scorecard means, and what to do next, in plain sentences."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from khichdi.errors import list_some
from khichdi.evaluation.chance import shuffled_p_value

_RISK = 0.01  # of calling a model that learned nothing better than shuffled labels
_ROWS_FOR_A_TEST = 20  # with fewer, a good model can fail it
_LEAST_ROWS = 100  # with fewer, a lucky set has a narrow interval
_WIDEST_INTERVAL, _WANTED_INTERVAL = 0.15, 0.1
_WEAK_F1 = 0.5
_DISGUISE_LOSS = 0.05
_LEAST_AGREEMENT, _SMALL_LOSS = 0.9, 0.02


class Verdict(NamedTuple):
    text: str
    next_step: str
    warnings: Sequence[str] = ()

    def as_json(self) -> dict[str, Any]:
        return {"verdict": self.text, "next_step": self.next_step, "warnings": list(self.warnings)}


def judge(card: Any) -> Verdict:
    """Of a `Scorecard` or a `SetScorecard`. The gravest fault decides, and every fault is a warning."""
    checks = _trained_on, _like_shuffled, _one_class, _too_few, _never_found, _fooled
    faults = [fault for check in checks for fault in check(card)]
    warnings = [*card.warnings(), *(f"{card.task}: {warning}" for fault in faults for warning in fault.warnings)]
    return (faults[0] if faults else _sound(card))._replace(warnings=warnings)


def judge_student(agreement: float, teachers: Sequence[Any], students: Sequence[Any]) -> Verdict:
    """From its lowest agreement with the teacher and, if there are dev rows, both models' cards."""
    text, more = f"The student gives the teacher's answer on {agreement:.0%} of held-out texts", "more unlabelled text"
    if not students:
        step = f"Distil again with {more}." if agreement < _LEAST_AGREEMENT else "Score both with `khichdi compare`."
        return Verdict(f"{text}. Without --dev, what that costs is not known.", step)
    loss = max(one.confusion.macro_f1 - other.confusion.macro_f1 for one, other in zip(teachers, students, strict=True))
    text += f", and loses up to {loss:.3f} of macro F1." if loss > 0 else ", and loses no macro F1."
    step = f"Keep the teacher, or distil again with {more}." if loss > _SMALL_LOSS else "Use it in the teacher's place."
    warnings = [warning for card in students for warning in card.verdict.warnings]
    return Verdict(text, "Mend what the warnings name before you rely on that." if warnings else step, warnings)


def grave_warnings(card: Any) -> list[str]:
    """Those which say that the model did not learn its task."""
    return [*card.warnings(), *shuffled_warnings(card)]


def shuffled_warnings(card: Any) -> list[str]:
    return [f"{card.task}: {warning}" for fault in _like_shuffled(card) for warning in fault.warnings]


def rate_calibration(error: float) -> str:
    rating = "good" if round(error, 3) <= 0.05 else "fair" if round(error, 3) <= 0.1 else "poor"
    return f"Calibration error {error:.3f} is {rating}: up to 0.05 is good, and over 0.1 is poor."


def trained_on_warning(share: float) -> str:
    return f"the model was trained on {'all' if share == 1 else f'about {share:.0%}'} of these rows"


def _trained_on(card: Any) -> Iterator[Verdict]:
    if card.trained_share:
        yield Verdict(
            "These scores are too high to trust: they are of rows that the model has learned.",
            "Score it on rows that it never saw. `khichdi audit TRAIN --test FILE` lists those that it did.",
            [trained_on_warning(card.trained_share)],
        )


def _like_shuffled(card: Any) -> Iterator[Verdict]:
    if len(card.targets) < _ROWS_FOR_A_TEST or not _has_several_answers(card):
        return
    p_value = shuffled_p_value(card.targets, card.predictions, cross_validated=card.source == "cross-validated")
    if p_value > _RISK:
        chance = f"p = {p_value:.3f}, and ruling that out takes {_RISK} or less"
        yield Verdict(
            f"Do not release this model: these {card.unit} do not show that it has learned its task.",
            "Check that each label belongs to its text and that the columns are the right ones. If so, label more.",
            [f"macro F1 {card.confusion.macro_f1:.3f} may be no better than shuffled labels give ({chance})"],
        )


def _one_class(card: Any) -> Iterator[Verdict]:
    if not _has_several_answers(card):
        yield Verdict(
            f"These {card.unit} cannot judge the model: always giving one answer would be perfect on them.",
            f"Score it on {card.unit} of every class.",
            [f"all these {card.unit} have the same label"],
        )


def _too_few(card: Any) -> Iterator[Verdict]:
    rows, (low, high) = len(card.targets), card.intervals["macro_f1"]
    if rows < _LEAST_ROWS or high - low > _WIDEST_INTERVAL:
        # An interval narrows with the root of the rows.
        wanted = 100 * int(np.ceil(max(rows * ((high - low) / _WANTED_INTERVAL) ** 2, 2 * _LEAST_ROWS) / 100))
        doubt = f"could be {low:.2f} to {high:.2f}" if high - low > _WIDEST_INTERVAL else "may be luck"
        yield Verdict(
            f"It is too early to tell: macro F1 is {card.confusion.macro_f1:.3f}, but that {doubt}.",
            f"Label about {wanted:,} {card.unit} to score on, with enough of the rarest class.",
            [f"{rows:,} {card.unit} are too few to tell how good the model is"],
        )


def _never_found(card: Any) -> Iterator[Verdict]:
    support = card.confusion.support
    missed = np.flatnonzero((support > 0) & (card.confusion.by_class()["recall"] == 0)).tolist()
    if missed:
        names = list_some([repr(card.labels[at]) for at in missed])
        yield Verdict(
            f"Do not rely on this model for {names}. Over all classes, macro F1 is {card.confusion.macro_f1:.3f}.",
            f"Train on more {card.unit} of {'that class' if len(missed) == 1 else 'those'}, or merge rare classes "
            "with --map.",
            [f"the model never finds {list_some([f'{card.labels[at]!r} (0 of {support[at]:,})' for at in missed])}"],
        )


def _fooled(card: Any) -> Iterator[Verdict]:
    losses = {name: card.confusion.macro_f1 - f1 for name, f1 in card.disguised.items()}
    worst = sorted((name for name in losses if losses[name] > _DISGUISE_LOSS), key=lambda name: -losses[name])
    if worst:
        yield Verdict(
            f"Disguises get past this model: macro F1 falls from {card.confusion.macro_f1:.3f} to "
            f"{card.disguised[worst[0]]:.3f} with {worst[0]}.",
            "Add such texts to the training rows, and have a person read those that `khichdi predict --review` marks.",
            [f"macro F1 falls by over {_DISGUISE_LOSS} with {list_some(worst)}"],
        )


def _sound(card: Any) -> Verdict:
    f1 = np.where(card.confusion.support > 0, card.confusion.by_class()["f1"], np.inf)
    weakest, (low, high) = card.labels[f1.argmin()], card.intervals["macro_f1"]
    scores = f"macro F1 is {card.confusion.macro_f1:.3f} ({low:.3f} to {high:.3f})"
    if card.disguised:
        scores += f", and {min(card.disguised.values()):.3f} under the worst disguise"
    if f1.min() < _WEAK_F1:
        return Verdict(
            f"The model beats shuffled labels: {scores}. But it is weak on {weakest!r}, with F1 {f1.min():.3f}.",
            f"If {weakest!r} matters, train on more {card.unit} of it, and have a person check those answers.",
        )
    return Verdict(
        f"The model beats shuffled labels and finds every class: {scores}. The lowest F1 is {f1.min():.3f}.",
        "Read its mistakes before you release it."
        if card.source == "labelled"
        else f"Score it on new {card.unit} from where it will be used, and read its mistakes.",
    )


def _has_several_answers(card: Any) -> bool:
    return bool((card.targets != card.targets[0]).any())
