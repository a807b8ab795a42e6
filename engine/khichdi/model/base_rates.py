"""Probabilities for rows in which a class is rarer, or more common, than it was in training.

By Bayes' rule, the class's odds change by the same factor in every row: its new odds over its odds in training.
"""

from dataclasses import replace
from math import log
from numbers import Real
from typing import Any

import numpy as np

from khichdi.data.classes import find_class
from khichdi.errors import InputError
from khichdi.model.decisions import Threshold
from khichdi.model.harm import Harm, harm_of
from khichdi.model.model import Model
from khichdi.model.readout import Readout
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.chain import changed


def with_base_rate(
    model: Model, rate: Any, label: object = None, task: str | None = None, *, harm: Harm | None = None
) -> Model:
    """A copy that expects this share of rows to have the class: by default one that holds anywhere, or is harmful.

    A user chose each threshold for the comments that it flags, so it moves with the probabilities.
    """
    if not isinstance(rate, Real) or not 0 < float(rate) < 1:
        raise InputError(f"a base rate is a share above 0 and below 1, such as 0.05, and cannot be {rate!r}")
    if label is None:
        head, number = _usual_class(model, harm or harm_of(model))
    else:
        head, number = find_class(model.tasks, task, label, "write TASK=CLASS=X")
    name, rate = model.heads[head].name, float(rate)
    if name not in model.origin.shares:
        raise InputError("this model does not know its classes' shares, which a base rate needs: train it with labels")
    shares = np.array(model.origin.shares[name])
    is_class, before = np.arange(len(shares)) == number, shares[number]
    shift = is_class * np.float32(log(_odds(rate)) - log(_odds(before)))
    after = np.where(is_class, rate, shares * (1 - rate) / (1 - before))
    chain = changed(model.chain, Calibrated, lambda stage: _shifted(stage, head, shift))
    origin = replace(
        model.origin,
        shares={**model.origin.shares, name: after.tolist()},
        rated_classes={**model.origin.rated_classes, name: int(number)},
    )
    adjusted = replace(model, chain=chain, origin=origin)
    if head not in model.thresholds:
        return adjusted
    threshold = model.thresholds[head]
    factor = float(_odds(after[threshold.label]) / _odds(shares[threshold.label]))
    return adjusted.with_threshold(head, _moved(threshold, factor=factor))


def with_written_base_rate(model: Model, given: str | None, harm: Harm | None = None) -> Model:
    """From the command line's X, CLASS=X or TASK=CLASS=X, where X is as 0.05 or 5%."""
    if given is None:
        return model
    *names, share = (part.strip() for part in given.rsplit("=", 2))
    try:
        rate = float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
    except ValueError:
        raise InputError(f"--base-rate takes a share such as 0.05, 5% or CLASS=0.05, not {given!r}") from None
    return with_base_rate(model, rate, *reversed(names), harm=harm)


def _usual_class(model: Model, harm: Harm | None) -> tuple[int, int]:
    if model.implication:
        return model.implication.head, model.implication.label
    found = [(head, number) for head, classes in enumerate(model.anywhere) for number in classes]
    if len(found) != 1 and harm:
        found = [(harm.head, number) for number in harm.classes]
    if len(found) != 1:
        raise InputError(f"name the class that has this base rate, such as {model.tasks[0].labels[0]}=0.05")
    return found[0]


def _shifted(stage: Calibrated, head: int, shift: np.ndarray) -> Calibrated:
    readouts = list(stage.readouts)
    calibration, decision = readouts[head]
    readouts[head] = Readout(replace(calibration, bias=calibration.bias + shift), decision)
    return replace(stage, readouts=readouts)


def _odds(share: float) -> float:
    return share / (1 - share)


def _moved(threshold: Threshold, *, factor: float) -> Threshold:
    """With its odds multiplied."""

    def move(probability: float) -> float:
        if not 0 < probability < 1:
            return probability
        odds = _odds(probability) * factor
        return odds / (1 + odds)

    return replace(
        threshold,
        least=move(threshold.least),
        doubtful_from=move(threshold.doubtful_from),
        doubtful_to=move(threshold.doubtful_to),
    )
