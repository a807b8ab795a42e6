"""A starting model that reads other Indic scripts: each word as the nearest that it knows, or transliterated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.model.model import Model
from khichdi.model.stages.by_script import ByScript
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.chain import changed, find, without
from khichdi.model.stages.stage import Stage, logits_of
from khichdi.model.stages.word_rules import WordRules
from khichdi.storage.restoring import Arrays, Stored, restored
from khichdi.text.bridge import SYLLABLES, main_script, script_of, to_script
from khichdi.text.scripts import INDIC_SCRIPTS
from khichdi.text.spelling import spelling_similarities
from khichdi.text.tokens import sentences_of, written_forms

_MOST_SOURCE_WORDS = 10_000
_LEAST_SIMILARITY = 0.6
_WORDS_AT_ONCE = 2000


@dataclass(frozen=True)
class Bridge:
    model: Model
    script: int | None  # the first code point of the script to write in; None to leave texts as they are
    glossary: dict[str, str]  # from a foreign word's digest, as the word may be a rare one, to a word of the model's
    parts_every_text: bool = False  # as those of older folders do, which hides from the model what f*ck stands for

    @classmethod
    def for_words(cls, model: Model, words: Sequence[str]) -> Self:
        script = script_of_model(model)
        model = _concealed(model)
        glossary = _glossary(words, model.ensemble.words, script)
        # Sorted, as the order of reading would spell out sentences.
        return cls(model, script, dict(sorted((_digest(word), meaning) for word, meaning in glossary.items())))

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, the model's classes of all heads). Each head's sum to zero."""
        text_rules = self.model.ensemble.text_rules
        bridged = list(map(self._text, texts, sentences_of(texts, text_rules), written_forms(texts, text_rules)))
        return np.hstack([logits - logits.mean(1, keepdims=True) for logits in logits_of(self._chain, bridged)])

    def knows(self, words: Sequence[str]) -> list[bool]:
        return list(self.model.ensemble.quickest.knows([self._bridged(word, word) for word in words]))

    def concealed(self) -> Self:
        return replace(self, model=_concealed(self.model), glossary={})

    def stored(self) -> Stored:
        model, arrays = self.model.stored()
        description = {
            "model": model,
            "script": self.script,
            "glossary": self.glossary,
            "parts_every_text": self.parts_every_text,
        }
        return description, arrays

    @classmethod
    def restore(
        cls,
        arrays: Arrays,
        *,
        model: dict[str, Any],
        script: int | None,
        glossary: dict[str, str],
        parts_every_text: bool = True,
    ) -> Self:
        return cls(restored(Model.restore, model, arrays), script, glossary, parts_every_text)

    @cached_property
    def _chain(self) -> Stage:
        """A starting model's word rules are its user's, and no part of what it knows."""
        return without(self.model.chain, WordRules)

    def _text(self, text: str, words: Sequence[str], written: Sequence[str]) -> str:
        """One with no word to bridge stays whole, so that the model reads it as it would alone."""
        bridged = list(map(self._bridged, words, written))
        return " ".join(bridged) if self.parts_every_text or bridged != list(written) else text

    def _bridged(self, word: str, written: str) -> str:
        if self.script is None or script_of(word) in (None, self.script):
            return written
        return self.glossary.get(_digest(word)) or to_script(word, self.script)


def script_of_model(model: Model) -> int | None:
    """The first code point of the Indic script to write texts in for it. None if it reads them best as they are."""
    ensemble, scripts = model.ensemble, model.origin.scripts
    reads_by_sound = find(model.chain, ByScript) is not None
    if reads_by_sound and not set(scripts) & set(INDIC_SCRIPTS):
        return None
    if ensemble.words or reads_by_sound or scripts or not ensemble.quickest.is_linear:
        return main_script(ensemble.words)
    # It holds only hashes, and no sound keys, but it can say which syllables it has met.
    return main_script(compress(SYLLABLES, ensemble.quickest.knows(SYLLABLES)))


def _concealed(model: Model) -> Model:
    chain = changed(model.chain, Calibrated, lambda stage: replace(stage, ensemble=stage.ensemble.concealed()))
    return replace(model, chain=chain)


def _glossary(words: Sequence[str], model_words: Sequence[str], script: int | None) -> dict[str, str]:
    def is_foreign(word: str) -> bool:
        return script_of(word) not in (None, script)

    glossary = {word: word for word in model_words if is_foreign(word)}  # those that it does know stay as they are
    candidates = [word for word in model_words if script_of(word)][:_MOST_SOURCE_WORDS]
    unknown = [word for word in words if candidates and is_foreign(word) and word not in glossary]
    for start in range(0, len(unknown), _WORDS_AT_ONCE):
        some = unknown[start : start + _WORDS_AT_ONCE]
        for word, similarities in zip(some, spelling_similarities(some, candidates), strict=True):
            if similarities.max() >= _LEAST_SIMILARITY:
                glossary[word] = candidates[similarities.argmax()]
    return glossary


def _digest(word: str) -> str:
    """Saved models hold these, so they must never change."""
    return blake2b(word.encode(errors="surrogatepass"), digest_size=8).hexdigest()
