"""The scorer that transfer and self-training make: a linear model, plus a head on a starting model's logits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.model import NgramModel
from khichdi.model.bridge import Bridge
from khichdi.model.model import Model
from khichdi.model.scorer import Scorer
from khichdi.settings import DeviceName
from khichdi.storage.restoring import Arrays, Stored, nested, restored, under


@dataclass(frozen=True)
class TransferScorer(Scorer):
    kind = "transfer"
    gives_logits = True

    ngrams: NgramModel
    bridge: Bridge | None  # to the starting model
    head: NDArray[np.float32]  # (the starting model's classes of all heads, ours)
    common_words: Sequence[str]  # so that another model can start from this one
    spells_rare_words: bool = False  # as those of older folders do

    @property
    def text_rules(self) -> int:
        return self.ngrams.text_rules

    @property
    def words(self) -> Sequence[str]:
        return self.common_words

    @property
    def source(self) -> Model | None:
        return self.bridge.model if self.bridge else None

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        logits = self.ngrams.scores(texts)
        return logits + self.bridge.logits(texts) @ self.head if self.bridge else logits

    def knows(self, words: Sequence[str]) -> NDArray[np.bool_]:
        is_known = self.ngrams.knows(words)
        return is_known | np.array(self.bridge.knows(words), np.bool_) if self.bridge else is_known

    def concealed(self) -> Self:
        if not self.spells_rare_words:
            return self
        bridge = self.bridge and self.bridge.concealed()
        return replace(self, bridge=bridge, common_words=[], spells_rare_words=False)

    def to(self, device: DeviceName) -> None:
        if self.bridge:
            self.bridge.model.to(device)

    def stored(self) -> Stored:
        ngrams, ngram_arrays = self.ngrams.stored()
        source, source_arrays = self.bridge.stored() if self.bridge else (None, {})
        description = {
            "ngrams": ngrams,
            "source": source,
            "words": list(self.common_words),
            "spells_rare_words": self.spells_rare_words,
        }
        return description, nested("ngrams", ngram_arrays) | nested("source", source_arrays) | {"head": self.head}

    @classmethod
    def restore(
        cls, arrays: Arrays, *, ngrams: dict[str, Any], source: Any, words: list[str], spells_rare_words: bool
    ) -> Self:
        linear = restored(NgramModel.restore, ngrams, under("ngrams", arrays))
        bridge = restored(Bridge.restore, source, under("source", arrays)) if source else None
        return cls(linear, bridge, arrays["head"], words, spells_rare_words)
