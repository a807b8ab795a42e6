"""How networks are built and trained, as a user chooses it. This imports no torch."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from os import PathLike, fspath
from typing import Any, get_args

from khichdi.data.examples import Task
from khichdi.errors import InputError
from khichdi.options import (
    FOCAL_GAMMA,
    LABEL_SMOOTHING,
    PENALTY,
    FromScratch,
    Loss,
    Precision,
    Sharing,
    TaskWeights,
    check_choice,
)

_RANGES = {
    "epochs": (1, 1000),
    "batch_size": (1, 4096),
    "rate": (1e-8, 1.0),
    "penalty": (0.0, 1000.0),
    "focal_gamma": (0.0, 10.0),
    "label_smoothing": (0.0, 0.9),
}


@dataclass(kw_only=True)
class Method:
    """The fields are `Classifier`'s parameters of the same names."""

    backbone: str | None = None
    sharing: Sharing = "hard"
    loss: Loss = "ce"
    task_weights: TaskWeights = None
    epochs: int | None = None
    batch_size: int | None = None
    rate: float | None = None
    penalty: float = PENALTY
    focal_gamma: float = FOCAL_GAMMA
    label_smoothing: float = LABEL_SMOOTHING
    precision: Precision = "auto"

    def __post_init__(self) -> None:
        check_choices(self, sharing=Sharing, loss=Loss, precision=Precision)
        if self.backbone is not None:
            if not isinstance(self.backbone, str | PathLike) or not self.backbone:
                raise InputError(f"backbone must be a hub name, a folder, or one of {', '.join(get_args(FromScratch))}")
            self.backbone = fspath(self.backbone)
        for name, (least, most) in _RANGES.items():
            value, kind = getattr(self, name), type(least)
            if value is None and getattr(Method, name) is None:
                continue
            if not isinstance(value, Real) or not least <= float(value) <= most or kind(value) != value:
                whole = "a whole number " * (kind is int)
                raise InputError(f"{name} must be {whole}from {least:g} to {most:g}, not {value!r}")
            setattr(self, name, kind(value))
        self.task_weights = _checked_weights(self.task_weights)

    @property
    def is_pretrained(self) -> bool:
        return self.backbone not in (None, *get_args(FromScratch))

    def chosen(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name)) != each.default}

    def unused(self) -> Iterator[str]:
        """A note for each option that was given and that the others leave no use for."""
        needs = {
            "penalty": (self.sharing.startswith("soft"), "soft sharing"),
            "focal_gamma": (self.loss == "focal", "the focal loss"),
            "label_smoothing": (self.loss == "kl", "the kl loss"),
        }
        for name, (is_used, owner) in needs.items():
            if name in self.chosen() and not is_used:
                yield f"The {name.replace('_', ' ')} changes nothing: it is for {owner}"

    def fixed_weights(self, tasks: Sequence[Task]) -> list[float]:
        names, given = [task.name for task in tasks], self.task_weights
        if given is None or isinstance(given, str):
            return [1.0] * len(names)
        if len(given) != len(names) or (isinstance(given, Mapping) and set(given) != set(names)):
            raise InputError(f"give one task weight for each of {', '.join(names)}")
        return [given[name] for name in names] if isinstance(given, Mapping) else list(given)


def check_choices(owner: object, **choices: Any) -> None:
    for name, literal in choices.items():
        check_choice(name, getattr(owner, name), literal)


def _checked_weights(given: Any) -> TaskWeights:
    """Also from the command line's "1,2"."""
    if given is None or (isinstance(given, str) and given == "uncertainty"):
        return given
    values = given.values() if isinstance(given, Mapping) else given.split(",") if isinstance(given, str) else given
    try:
        numbers = list(map(float, values))
    except (TypeError, ValueError):
        numbers = []
    if not numbers or not all(0 < number < math.inf for number in numbers):
        raise InputError(f"task weights must be 'uncertainty', or a positive number for each task, not {given!r}")
    return dict(zip(map(str, given), numbers, strict=True)) if isinstance(given, Mapping) else numbers
