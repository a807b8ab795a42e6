"""`--base-rate` must suit each model that the folder comes to hold, though the command was written for the first."""

from dataclasses import replace

from khichdi.model.base_rates import with_written_base_rate
from khichdi.model.decisions import Threshold
from khichdi.model.harm import Harm
from khichdi.model.model import Model
from khichdi.tables import spell


def at_base_rate(model: Model, written: str | None, harm: Harm | None) -> Model:
    """A user chose each threshold for the comments that it flags, so it moves with the probabilities."""
    if written is None:
        return model
    is_class_known = "=" in written or any(model.anywhere)
    if not is_class_known and harm and len(harm.classes) == 1:
        harmful_head = model.heads[harm.head]
        written = f"{harmful_head.name}={spell(harmful_head.labels[harm.classes[0]])}={written}"
    adjusted = with_written_base_rate(model.without_thresholds(model.thresholds), written)
    for head, threshold in model.thresholds.items():
        name = model.heads[head].name
        before, after = model.origin.shares.get(name), adjusted.origin.shares.get(name)
        if before and after and before != after:
            threshold = _moved(threshold, factor=_odds(after[threshold.label]) / _odds(before[threshold.label]))
        adjusted = adjusted.with_threshold(head, threshold)
    return adjusted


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
