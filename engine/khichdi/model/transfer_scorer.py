"""The scorer that transfer and self-training make: a linear model, plus a head on the source model's logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.scorer import NgramScorer
from khichdi.model.model import Model
from khichdi.settings import DeviceName
from khichdi.storage.restoring import Arrays, Stored, check_known, nested, restored, under
from khichdi.text.bridge import SYLLABLES, main_script, script_of, to_script
from khichdi.text.scripts import INDIC_SCRIPTS
from khichdi.text.spelling import spelling_similarities
from khichdi.text.tokens import sentences_of, written_forms

_MOST_SOURCE_WORDS = 10_000
_LEAST_SIMILARITY = 0.6
_WORDS_AT_ONCE = 2000


def script_of_model(model: Model) -> int | None:
    """The first code point of the Indic script to write texts in for it. None if it reads them best as they are."""
    if model.by_sound and not set(model.scripts) & set(INDIC_SCRIPTS):
        return None
    if model.words or model.by_sound or model.scripts or "ngrams" not in model.ensemble:
        return main_script(model.words)
    # It holds only hashes, and no sound keys, but it can say which syllables it has met.
    return main_script(compress(SYLLABLES, model.ensemble["ngrams"].knows(SYLLABLES)))


def by_digest(glossary: dict[str, str]) -> dict[str, str]:
    """Sorted, as the order of reading would spell out sentences."""
    return dict(sorted((_digest(word), meaning) for word, meaning in glossary.items()))


def _digest(word: str) -> str:
    """Saved models hold these, so they must never change."""
    return blake2b(word.encode(errors="surrogatepass"), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Bridge:
    """A model that reads other Indic scripts: each word as the nearest that it knows, or else in its own script."""

    model: Model
    script: int | None
    glossary: dict[str, str]  # from a foreign word's digest, as the word may be a rare one, to a word of the model's

    @classmethod
    def for_words(cls, model: Model, words: Sequence[str]) -> Self:
        script, own = script_of_model(model), set(model.words)
        known = [word for word in model.words if script_of(word)][:_MOST_SOURCE_WORDS]
        foreign = [word for word in words if known and script_of(word) not in (None, script) and word not in own]
        # Words of another script that it does know stay as they are.
        glossary = {word: word for word in model.words if script_of(word) not in (None, script)}
        for at in range(0, len(foreign), _WORDS_AT_ONCE):
            some = foreign[at : at + _WORDS_AT_ONCE]
            pairs = zip(some, spelling_similarities(some, known), strict=True)
            glossary |= {word: known[row.argmax()] for word, row in pairs if row.max() >= _LEAST_SIMILARITY}
        return cls(model, script, by_digest(glossary))

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, the model's classes of all tasks). Each task's sum to zero."""
        forms = zip(
            sentences_of(texts, self.model.text_rules), written_forms(texts, self.model.text_rules), strict=True
        )
        by_task = self.model.logits([" ".join(map(self._bridged, *each)) for each in forms])
        return np.hstack([logits - logits.mean(1, keepdims=True) for logits in by_task])

    def knows(self, words: Sequence[str]) -> list[bool]:
        return list(self.model.ensemble.quickest.knows(list(map(self._bridged, words, words))))

    def _bridged(self, word: str, written: str) -> str:
        if self.script is None or script_of(word) in (None, self.script):
            return written
        return self.glossary.get(_digest(word)) or to_script(word, self.script)


@dataclass(frozen=True)
class TransferScorer:
    ngrams: NgramScorer
    source: Bridge | None
    head: NDArray[np.float32]  # (the source's classes of all tasks, ours)
    words: list[str]  # so that another model can start from this one
    spells_rare_words: bool = False  # as those of older folders do

    @property
    def text_rules(self) -> int:
        return self.ngrams.text_rules

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, classes of all tasks): logits."""
        return self.ngrams.scores(texts) + (self.source.logits(texts) @ self.head if self.source else 0)

    def knows(self, words: Sequence[str]) -> NDArray[np.bool_]:
        return self.ngrams.knows(words) | np.array(self.source.knows(words) if self.source else False, bool)

    def to(self, device: DeviceName) -> None:
        if self.source:
            self.source.model.to(device)

    def stored(self) -> Stored:
        ngrams, own = self.ngrams.stored()
        description, arrays = {"ngrams": ngrams, "words": self.words, "source": None}, nested("ngrams", own)
        description["spells_rare_words"] = self.spells_rare_words
        if source := self.source:
            model, own = source.model.stored()
            description["source"] = {"model": model, "script": source.script, "by_digest": source.glossary}
            arrays |= nested("source", own)
        return description, arrays | {"head": self.head}

    @classmethod
    def restore(
        cls, arrays: Arrays, *, ngrams: dict[str, Any], words: list[str], source: Any, spells_rare_words: bool = True
    ) -> Self:
        bridge = source and restored(_restore_bridge, source, under("source", arrays))
        linear = restored(NgramScorer.restore, ngrams, under("ngrams", arrays))
        return cls(linear, bridge, arrays["head"], words, spells_rare_words)


def _restore_bridge(arrays: Arrays, *, model: dict[str, Any], script: int | None, **glossaries: Any) -> Bridge:
    check_known("key", glossaries, ["by_digest", "glossary"])
    glossary = by_digest(glossaries["glossary"]) if "glossary" in glossaries else glossaries["by_digest"]
    return Bridge(restored(Model.restore, model, arrays), script, glossary)
