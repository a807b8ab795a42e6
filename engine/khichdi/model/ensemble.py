"""A model's scorers, and their scores side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import batches_of
from khichdi.model.cascade import Cascade
from khichdi.model.scorer import SCORERS, Scorer, restore_scorer
from khichdi.settings import DeviceName
from khichdi.storage.restoring import Arrays, Stored, check_known, nested, restored, under
from khichdi.text.words import Batch


@dataclass(frozen=True)
class Ensemble:
    """Every scorer scores every text."""

    scorers: Sequence[Scorer]  # in the registry's order, which has the quickest first

    def __post_init__(self) -> None:
        if self.kinds != [kind for kind in SCORERS if kind in self.kinds]:
            raise ValueError(f"an ensemble takes each of {list(SCORERS)} at most once, in order, and not {self.kinds}")

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, scorers, classes of all heads)"""
        by_batch = [np.concatenate(self._scores_by_scorer(batch), axis=1) for batch in batches_of(texts)]
        scores = np.concatenate(by_batch) if len(by_batch) > 1 else by_batch[0]
        return scores.reshape(len(scores), len(self.scorers), scores.shape[1] // len(self.scorers))

    def _scores_by_scorer(self, batch: Batch) -> list[NDArray]:
        return [scorer.scores(batch) for scorer in self.scorers]

    @property
    def kinds(self) -> list[str]:
        return [scorer.kind for scorer in self.scorers]

    @property
    def quickest(self) -> Scorer:
        return self.scorers[0]

    @property
    def text_rules(self) -> int:
        return self.quickest.text_rules

    @property
    def is_linear(self) -> bool:
        return all(scorer.is_linear for scorer in self.scorers)

    @property
    def needs_torch(self) -> bool:
        return any(scorer.needs_torch for scorer in self.scorers)

    @property
    def words(self) -> Sequence[str]:
        return max((scorer.words for scorer in self.scorers), key=len)

    @property
    def tagger(self) -> Any:
        return next((scorer.tagger for scorer in self.scorers if scorer.tagger), None)

    @property
    def source(self) -> Any:
        return next((scorer.source for scorer in self.scorers if scorer.source), None)

    def to(self, device: DeviceName) -> None:
        for scorer in self.scorers:
            scorer.to(device)

    def concealed(self) -> Self:
        return replace(self, scorers=[scorer.concealed() for scorer in self.scorers])

    def stored(self) -> Stored:
        descriptions, arrays = {}, Arrays()
        for scorer in self.scorers:
            descriptions[scorer.kind], scorer_arrays = scorer.stored()
            arrays |= nested(scorer.kind, scorer_arrays)
        return {"scorers": descriptions}, arrays


@dataclass(frozen=True)
class CascadedEnsemble(Ensemble):
    """Of a quick scorer and a slow one, which is asked only about close calls."""

    cascade: Cascade

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.scorers) != 2:
            raise ValueError("a cascade needs a quick scorer and a slow one")

    def _scores_by_scorer(self, batch: Batch) -> list[NDArray]:
        quick, slow = self.scorers
        quick_scores = quick.scores(batch)
        says = self.cascade.says(quick_scores)
        asked = np.flatnonzero(says)
        answers = slow.scores(batch.some(asked).texts) if len(asked) else quick_scores[:0]
        return [quick_scores, self.cascade.blended(quick_scores, says, asked, answers)]

    def stored(self) -> Stored:
        description, arrays = super().stored()
        description["cascade"], cascade_arrays = self.cascade.stored()
        return description, arrays | nested("cascade", cascade_arrays)


def restore_ensemble(arrays: Arrays, heads: int, /, *, scorers: dict[str, Any], cascade: Any = None) -> Ensemble:
    check_known("kind", scorers, SCORERS)
    in_order = [restore_scorer(kind, scorers[kind], under(kind, arrays)) for kind in SCORERS if kind in scorers]
    if cascade is None:
        return Ensemble(in_order)
    return CascadedEnsemble(in_order, restored(Cascade.restore, cascade, under("cascade", arrays), heads))
