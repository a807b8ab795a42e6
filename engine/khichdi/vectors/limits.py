"""The settings that word vectors can be trained with."""

from typing import Any

from khichdi.errors import InputError
from khichdi.settings import checked_number

_LIMITS = {
    "dim": (1, 10_000),
    "window": (1, 1000),
    "negatives": (1, 1000),
    "epochs": (1, 100_000),
    "min_count": (1, 10**9),
    "threads": (1, 1024),
    "subsample": (0.0, 1.0),
    "noise_power": (-1.0, 2.0),
    "seed": (0, 2**63 - 1),
}


def check_limits(model: Any) -> None:
    for name, limits in _LIMITS.items():
        if hasattr(model, name):
            setattr(model, name, checked_number(name, getattr(model, name), *limits))
    if model.rate is not None and not model.rate > 0:
        raise InputError(f"rate must be above 0, not {model.rate}")
