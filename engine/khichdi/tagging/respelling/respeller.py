"""Which words of a text are romanised Indic ones, and in what language; and the text with those in their script."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import regex

from khichdi import ready
from khichdi.data.batches import in_batches
from khichdi.storage.folder import read_folder
from khichdi.storage.restoring import Arrays, Stored, nested, restored, under
from khichdi.tagging.kinds import TAGGERS, restore_tagger
from khichdi.tagging.respelling.alphabet import LONGEST_WORD
from khichdi.tagging.respelling.speller import Speller
from khichdi.tagging.tagger import TaggedWord, WordTagger

READY_SPELLER = Path(ready.__file__).with_name("parts") / "respelling"
_PLAINLY = 0.99  # the confidence at which a word keeps a language other than its comment's
_LONGEST_INITIALS = 4
_STRETCH = re.compile(r"(.)\1{2,}")
# Not a part of a hashtag, a name, an address, an entity or a masked word.
_FREE_WORD = regex.compile(r"(?<![\w@#&\\]|\w[*'’$])[A-Za-z]+(?![\w@]|[*'’$]+\w)")


class RomanisedWord(NamedTuple):
    start: int
    end: int
    letters: str
    language: str
    usual: str | None  # its native form, if it is a common word


@dataclass(eq=False)
class Respeller:
    KIND: ClassVar = "respeller"

    tagger: WordTagger
    speller: Speller

    def respell(self, texts: Sequence[str], language: str | None = None) -> list[str]:
        """`language` is one of the speller's. Without it, each text's own is found."""
        spelled: dict[str, dict[str, str]] = defaultdict(dict)  # by language and letters, so that none is sought twice
        respelled = []
        for batch in in_batches(texts, len):
            tagged = zip(batch, self.tagger.tag_texts(batch), strict=True)
            romanised = [list(self._romanised(text, words, language)) for text, words in tagged]
            self._spell_new_words([word for words in romanised for word in words], spelled)
            respelled += [_rewritten(text, words, spelled) for text, words in zip(batch, romanised, strict=True)]
        return respelled

    def stored(self) -> Stored:
        tagger, tagger_arrays = self.tagger.stored()
        speller, speller_arrays = self.speller.stored()
        arrays = nested("tagger", tagger_arrays) | nested("speller", speller_arrays)
        return {"kind": self.KIND, "tagger": tagger, "speller": speller}, arrays

    @classmethod
    def restore(cls, arrays: Arrays, *, kind: str, tagger: dict[str, Any], speller: dict[str, Any]) -> Self:
        return cls(
            tagger=restore_tagger(tagger, under("tagger", arrays)),
            speller=restored(Speller.restore, speller, under("speller", arrays)),
        )

    def _romanised(self, text: str, words: list[TaggedWord], language: str | None) -> Iterator[RomanisedWord]:
        votes = Counter(word.tag for word in words if word.tag in self.speller.blocks)
        if not votes:
            return
        main_language = language or votes.most_common(1)[0][0]
        is_shouted = text.isupper()
        spellings = ["", *(plain_letters(word.word) for word in words), ""]
        for word, before, letters, after in zip(words, spellings, spellings[1:], spellings[2:], strict=False):
            if word.tag not in votes or not _stands_free(word, text) or len(letters) > LONGEST_WORD:
                continue
            differs = language is None and word.confidence >= _PLAINLY
            word_language = word.tag if differs else main_language
            usual = self.speller.usual(letters, word_language, before=before, after=after)
            is_initials = word.word.isupper() and len(letters) <= _LONGEST_INITIALS and not is_shouted
            if usual or (len(letters) > 1 and not is_initials):
                yield RomanisedWord(word.start, word.end, letters, word_language, usual)

    def _spell_new_words(self, words: list[RomanisedWord], spelled: dict[str, dict[str, str]]) -> None:
        new_words = defaultdict(set)
        for word in words:
            if not word.usual and word.letters not in spelled[word.language]:
                new_words[word.language].add(word.letters)
        for language, distinct in new_words.items():
            spellings = list(distinct)
            spelled[language].update(zip(spellings, self.speller.spell(spellings, language), strict=True))


@cache
def ready_respeller() -> Respeller:
    return Respeller(
        tagger=read_folder(ready.folder_of("ready:languages"), TAGGERS),
        speller=read_folder(READY_SPELLER, {Speller.KIND: Speller.restore}),
    )


def plain_letters(word: str) -> str:
    """`Yaaaar` is `yaar`, and `bhaiiii` is `bhai`: only a, e and o are often doubled on purpose."""
    return _STRETCH.sub(lambda stretch: stretch[1] * (2 if stretch[1] in "aeo" else 1), word.lower())


def _stands_free(word: TaggedWord, text: str) -> bool:
    found = _FREE_WORD.match(text, word.start)
    return found is not None and found.end() == word.end


def _rewritten(text: str, words: list[RomanisedWord], spelled: dict[str, dict[str, str]]) -> str:
    parts, copied = [], 0
    for word in words:
        native = word.usual or spelled[word.language][word.letters]
        parts += [text[copied : word.start], native or text[word.start : word.end]]
        copied = word.end
    return "".join([*parts, text[copied:]])
