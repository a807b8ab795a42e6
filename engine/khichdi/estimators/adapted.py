"""The member that adapting makes: a linear model of the new language, plus a head on the model it started from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.estimators.blend import Blend, arrays_under
from khichdi.ngrams.model import NgramModel
from khichdi.options import DeviceName
from khichdi.text.bridge import main_script, script_of, to_script
from khichdi.text.spelling import spelling_similarities
from khichdi.text.tokens import sentences_of, written_forms

_MOST_SOURCE_WORDS = 10_000
_LEAST_SIMILARITY = 0.6
_WORDS_AT_ONCE = 2000


@dataclass(frozen=True)
class Bridged:
    """A model that reads other Indic scripts: each word as the nearest that it knows, or else in its own script."""

    model: Blend
    script: int | None
    glossary: dict[str, str]

    @classmethod
    def for_words(cls, model: Blend, words: Sequence[str]) -> Self:
        script, own = main_script(model.words), set(model.words)
        known = [word for word in model.words if script_of(word)][:_MOST_SOURCE_WORDS]
        foreign = [word for word in words if known and script_of(word) not in (None, script) and word not in own]
        # Words of another script that it does know stay as they are.
        glossary = {word: word for word in model.words if script_of(word) not in (None, script)}
        for at in range(0, len(foreign), _WORDS_AT_ONCE):
            some = foreign[at : at + _WORDS_AT_ONCE]
            pairs = zip(some, spelling_similarities(some, known), strict=True)
            glossary |= {word: known[row.argmax()] for word, row in pairs if row.max() >= _LEAST_SIMILARITY}
        return cls(model, script, glossary)

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, the model's classes of all tasks). Each task's sum to zero."""
        forms = zip(sentences_of(texts), written_forms(texts), strict=True)
        by_task = self.model.logits([" ".join(map(self._bridged, *each)) for each in forms])
        return np.hstack([logits - logits.mean(1, keepdims=True) for logits in by_task])

    def knows(self, words: Sequence[str]) -> list[bool]:
        return list(self.model.knows(list(map(self._bridged, words, words))))

    def _bridged(self, word: str, written: str) -> str:
        if self.script is None or script_of(word) in (None, self.script):
            return written
        return self.glossary.get(word) or to_script(word, self.script)


@dataclass(frozen=True)
class Adapted:
    KIND: ClassVar[str] = "adapted"

    ngrams: NgramModel
    source: Bridged | None
    head: NDArray[np.float32]  # (the source's classes of all tasks, ours)
    words: list[str]  # so that another model can start from this one

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, classes of all tasks): logits."""
        return self.ngrams.scores(texts) + (self.source.logits(texts) @ self.head if self.source else 0)

    def knows(self, words: Sequence[str]) -> NDArray[np.bool_]:
        return self.ngrams.knows(words) | np.array(self.source.knows(words) if self.source else False, bool)

    def to(self, device: DeviceName) -> None:
        if self.source:
            self.source.model.to(device)

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        ngrams, own = self.ngrams.stored()
        description = {"kind": self.KIND, "ngrams": ngrams, "words": self.words, "source": None}
        arrays = {"head": self.head} | {f"ngrams/{name}": array for name, array in own.items()}
        if source := self.source:
            model, its = source.model.stored()
            description["source"] = {"model": model, "script": source.script, "glossary": source.glossary}
            arrays |= {f"source/{name}": array for name, array in its.items()}
        return description, arrays

    @classmethod
    def restore(cls, description: dict[str, Any], arrays: dict[str, NDArray]) -> Self:
        source = description["source"]
        if source:
            source = Bridged(**source | {"model": Blend.restore(source["model"], arrays_under(arrays, "source"))})
        ngrams = NgramModel.restore(description["ngrams"], arrays_under(arrays, "ngrams"))
        return cls(ngrams, source, arrays["head"], description["words"])
