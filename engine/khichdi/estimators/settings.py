"""The presets, and the settings that `khichdi tune` searches. One set of defaults serves all data."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, NamedTuple

from khichdi.errors import InputError
from khichdi.ngrams.training import NgramSettings


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    dim: int = 64
    epochs: int = 4
    rate: float = 2e-3
    embedding_rate: float = 5e-3
    dropout: float = 0.4


class Range(NamedTuple):
    least: float
    most: float
    is_log: bool = False
    step: int | None = None  # for whole numbers


# What a search tries, and all that a user may set.
RANGES = {
    "longest_gram": Range(3, 7, step=1),
    "word_weight": Range(0.25, 4, is_log=True),
    "cost": Range(0.01, 10, is_log=True),
    "bayes_share": Range(0, 1),
    "smoothing": Range(0.1, 10, is_log=True),
    "dim": Range(32, 192, step=32),
    "epochs": Range(2, 8, step=1),
    "rate": Range(2e-4, 1e-2, is_log=True),
    "embedding_rate": Range(1e-3, 3e-2, is_log=True),
    "dropout": Range(0, 0.7),
}


def split_settings(given: Mapping[str, Any]) -> tuple[NgramSettings, NetworkSettings]:
    """The defaults, with these values in their place."""
    values: dict[str, Any] = {}
    for name, value in given.items():
        if name not in RANGES:
            raise InputError(f"there is no setting {name!r}: choose from {', '.join(RANGES)}")
        least, most, _, step = RANGES[name]
        if not isinstance(value, Real) or not least <= (number := float(value)) <= most or (step and number % step):
            steps = f" in steps of {step}" if step else ""
            raise InputError(f"{name} must be from {least} to {most}{steps}, not {value!r}")
        values[name] = int(number) if step else number
    for_ngrams = {field.name: values.pop(field.name) for field in fields(NgramSettings) if field.name in values}
    return NgramSettings(**for_ngrams), NetworkSettings(**values)
