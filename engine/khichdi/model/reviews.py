"""Why a person should look at a prediction."""

from collections.abc import Sequence

import numpy as np

from khichdi.model.evidence import knows_nothing
from khichdi.model.model import Model, Predictions
from khichdi.text.mojibake import repaired_all


def reviews(model: Model, texts: Sequence[str], predictions: Sequence[Predictions]) -> list[list[str | None]]:
    """By head and text: "unknown", "doubtful" or None. A flagged text needs no look."""
    texts, rules = repaired_all(texts), model.rules
    marks = np.full((len(predictions), len(texts)), None)
    for head, threshold in model.thresholds.items():
        marks[head, threshold.is_doubtful(predictions[head].probabilities)] = "doubtful"
    if rules:
        findings = rules.read(texts)
        marks[:, _unknown(model, findings.texts)] = "unknown"
        marks[rules.heads[findings.flagged.phrases], findings.flagged.rows] = None
    else:
        marks[:, _unknown(model, texts)] = "unknown"
    return marks.tolist()


def _unknown(model: Model, texts: Sequence[str]) -> list[int]:
    if model.origin.marks_damage:
        return list(model.evidence.gaps(texts))
    return np.flatnonzero(knows_nothing(model.ensemble.quickest, texts)).tolist()
