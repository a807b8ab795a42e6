"""The tagger of languages that needs no torch: a word's script, then its spelling, then the rest of its comment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, count
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.storage.restoring import Arrays, Stored
from khichdi.tagging.context import Context
from khichdi.tagging.languages import OTHER
from khichdi.tagging.spellings import Spellings
from khichdi.tagging.strangers import Strangers
from khichdi.tagging.tagger import Sentences, WordTagger
from khichdi.text.scans import Kind
from khichdi.text.tokens import ALL_BUT_PUNCTUATION, tokenize_all
from khichdi.text.writing_systems import LATIN, scripts_of

_NO_LANGUAGE = re.compile(r"|\d+[a-z]{1,2}")  # nothing, or a number with its unit: 10k, 2nd
_WORDS_AT_ONCE = 20_000  # distinct ones, whose n-grams' scores are all in memory


@dataclass(eq=False)
class NgramTagger(WordTagger):
    KIND: ClassVar = "ngram-tagger"

    languages: list[str]  # English first
    scripts: dict[str, list[str]]  # each one's languages
    spellings: Spellings
    context: Context
    text_rules: int
    strangers: Mapping[str, Strangers] = field(default_factory=dict)  # by script

    def __post_init__(self) -> None:
        self.tags = [*self.languages, OTHER]
        self.kinds = ALL_BUT_PUNCTUATION
        self._script_numbers = dict(zip(self.scripts, count(1)))
        by_script = [[], *self.scripts.values()]  # number 0 is any other script
        self._is_possible = np.array([np.isin(self.languages, languages) for languages in by_script])

    def answers(self, sentences: Sentences, more_tags: Sequence[Any] = ()) -> tuple[list[Any], NDArray[np.float32]]:
        words = list(chain.from_iterable(sentences))
        numbers = dict(zip(dict.fromkeys(words), count()))
        places = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
        comments = np.arange(len(sentences)).repeat(list(map(len, sentences)))
        likelihoods, scripts = self._read(list(numbers))
        has_language = (likelihoods.max(1) > 0)[places] & ~self._are_foreign(list(numbers), scripts, places, comments)
        chances = np.zeros((len(words), len(self.tags) + len(more_tags)), np.float32)
        chances[:, len(self.languages)] = ~has_language
        chances[has_language, : len(self.languages)] = self.context.probabilities(
            likelihoods[places[has_language]], comments[has_language]
        )
        return [*self.tags, *more_tags], chances

    def _are_foreign(self, words: Sequence[str], scripts: NDArray, places: NDArray, comments: NDArray) -> NDArray:
        """For each use of one of these distinct words, whether its comment uses its script for another language."""
        is_foreign, scripts_by_use = np.zeros(len(places), np.bool_), scripts[places]
        for script, strangers in self.strangers.items():
            uses = np.flatnonzero(scripts_by_use == self._script_numbers[script])
            if len(uses):
                in_script = np.flatnonzero(scripts == self._script_numbers[script])
                script_words = [words[at] for at in in_script.tolist()]
                is_foreign[uses] = strangers.find(script_words, in_script.searchsorted(places[uses]), comments[uses])
        return is_foreign

    def _read(self, words: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """For words as they were written: (words, languages), with zeros for one in no language; and their scripts."""
        chances, scripts = np.zeros((len(words), len(self.languages)), np.float32), np.zeros(len(words), np.int64)
        for start in range(0, len(words), _WORDS_AT_ONCE):
            some = slice(start, start + _WORDS_AT_ONCE)
            plain = [tokens[0] if tokens else "" for tokens in tokenize_all(words[some], [Kind.WORD], self.text_rules)]
            scripts[some] = [self._script_numbers.get(script_of(word), 0) for word in plain]
            is_possible = self._is_possible[scripts[some]]
            scores = self.spellings.scores(plain)
            best = scores.max(1, keepdims=True, where=is_possible, initial=-np.inf)
            np.exp(scores - best, out=chances[some], where=is_possible)
        return chances, scripts

    def stored(self) -> Stored:
        description = {"languages": self.languages, "scripts": self.scripts, "text_rules": self.text_rules}
        arrays = self.spellings._asdict() | {"priors": self.context.priors, "shares": self.context.shares}
        strangers = {script: asdict(signs) for script, signs in self.strangers.items()}
        return {"kind": self.KIND, **description, "stickiness": self.context.stickiness, "strangers": strangers}, arrays

    @classmethod
    def restore(
        cls,
        arrays: Arrays,
        *,
        kind: str,
        languages: list[str],
        scripts: dict[str, list[str]],
        text_rules: int,
        stickiness: float,
        strangers: dict[str, Any] | None = None,  # older folders lack them
    ) -> Self:
        spellings = Spellings(*(arrays[name] for name in Spellings._fields))
        if {spellings.gram_scores.shape[1], arrays["shares"].shape[1]} != {len(languages)}:
            raise ValueError("the weights are for another number of languages")
        context = Context(priors=arrays["priors"], shares=arrays["shares"], stickiness=stickiness)
        by_script = {script: Strangers.restore(**signs) for script, signs in (strangers or {}).items()}
        if not by_script.keys() <= scripts.keys():
            raise ValueError("there are signs for a script that no language has")
        return cls(languages, scripts, spellings, context, text_rules, by_script)


def script_of(word: str) -> str:
    """Of a normalised word. An English stem with an ending in another script belongs to that script."""
    if word.isascii():
        return "" if _NO_LANGUAGE.fullmatch(word) else LATIN
    scripts = scripts_of(word)
    return next((script for script in scripts if script != LATIN), LATIN if scripts else "")
