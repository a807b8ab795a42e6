"""The one registry of scorers: the parts of a model that turn texts into a raw score for each class."""

from pkgutil import resolve_name
from typing import Any

from khichdi.model.scorers.scorer import Scorer
from khichdi.storage.restoring import Arrays, restored

__all__ = ["SCORERS", "Scorer", "restore_scorer"]

# The quickest first. Each is imported on first use, so that a linear model never imports torch.
SCORERS = {
    "ngrams": "khichdi.model.scorers.ngrams:NgramScorer",
    "transfer": "khichdi.model.scorers.transfer:TransferScorer",
    "networks": "khichdi.model.scorers.networks:NetworkScorer",
}


def restore_scorer(kind: str, description: dict[str, Any], arrays: Arrays) -> Scorer:
    return restored(resolve_name(SCORERS[kind]).restore, description, arrays)
