"""The native form of a romanised word whose language is known."""

import json
import lzma
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.storage.restoring import Arrays, Stored, check_known, nested, under
from khichdi.tagging.respelling.alphabet import LONGEST_PIECE, places_of, word_of
from khichdi.tagging.respelling.letters import SLOTS, Letters
from khichdi.tagging.respelling.lexicon import Lexicon
from khichdi.tagging.respelling.search import Balance, likeliest

# Saved models hold a speller. A change to this package that alters any answer needs a new version beside this one.
VERSION = 1
_LEVELS_PER_DOUBLING = 2


@dataclass(eq=False)
class Vocabulary:
    """One language's words. They stay packed until the language is first met."""

    packed_words: NDArray[np.uint8]
    packed_levels: NDArray[np.uint8]  # of each word's frequency
    packed_usual: NDArray[np.uint8]

    @classmethod
    def of(cls, frequencies: Mapping[str, float], usual: Mapping[str, str]) -> Self:
        """Frequencies are 1 or more."""
        words = sorted(frequencies)
        levels = np.log2([frequencies[word] for word in words]) * _LEVELS_PER_DOUBLING
        return cls(
            packed_words=_packed(b"".join(places_of(word) + b"\0" for word in words)),
            packed_levels=_packed(levels.round().astype(np.uint8).tobytes()),
            packed_usual=_packed(json.dumps(usual, ensure_ascii=False, sort_keys=True).encode()),
        )

    @cached_property
    def lexicon(self) -> Lexicon:
        levels = np.frombuffer(_unpacked(self.packed_levels), np.uint8)
        return Lexicon.of(_unpacked(self.packed_words), np.exp2(levels / _LEVELS_PER_DOUBLING).astype(np.float32))

    @cached_property
    def usual(self) -> dict[str, str]:
        """The native form of common romanised words. See `phrases_of` for those that depend on a neighbour."""
        return json.loads(_unpacked(self.packed_usual))

    def arrays(self) -> Arrays:
        return {
            "packed_words": self.packed_words,
            "packed_levels": self.packed_levels,
            "packed_usual": self.packed_usual,
        }


def phrases_of(before: str, word: str, after: str) -> tuple[str, str, str]:
    """The keys of `usual` for a word, the most telling first. A neighbour is empty where there is none."""
    return f"{word}>{after}", f"{before}<{word}", word


@dataclass(eq=False)
class Speller:
    KIND: ClassVar = "speller"

    blocks: dict[str, int]  # by language: where its script starts
    vocabularies: dict[str, Vocabulary]
    letters: Letters
    balance: Balance

    def spell(self, words: Sequence[str], language: str) -> list[str]:
        """By letters and lexicon alone. Words have 1 to LONGEST_WORD small ASCII letters."""
        number = list(self.blocks).index(language)
        found = likeliest(words, number, self.letters, self.vocabularies[language].lexicon, self.balance)
        return [word_of(places, self.blocks[language]) for places in found]

    def usual(self, word: str, language: str, *, before: str = "", after: str = "") -> str | None:
        usual = self.vocabularies[language].usual
        return next((usual[phrase] for phrase in phrases_of(before, word, after) if phrase in usual), None)

    def stored(self) -> Stored:
        arrays = self.letters._asdict()
        for language, vocabulary in self.vocabularies.items():
            arrays |= nested(language, vocabulary.arrays())
        description = {
            "speller_version": VERSION,
            "blocks": list(self.blocks.items()),
            "balance": self.balance._asdict(),
        }
        return {"kind": self.KIND, **description}, arrays

    @classmethod
    def restore(
        cls,
        arrays: Arrays,
        *,
        kind: str,
        speller_version: int,
        blocks: list[tuple[str, int]],
        balance: dict[str, float],
    ) -> Self:
        check_known("version of the speller", [speller_version], [VERSION])
        letters = Letters(*(arrays[name] for name in Letters._fields))
        shapes = letters.pieces.shape, letters.is_used.shape
        if shapes != ((26, SLOTS, LONGEST_PIECE), (len(blocks), 26, SLOTS)) or len(letters.weights) <= SLOTS * SLOTS:
            raise ValueError("the weights are for other letters or languages")
        vocabularies = {language: Vocabulary(**under(language, arrays)) for language, _ in blocks}
        return cls(blocks=dict(blocks), vocabularies=vocabularies, letters=letters, balance=Balance(**balance))


def _packed(content: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(lzma.compress(content), np.uint8)


def _unpacked(packed: NDArray[np.uint8]) -> bytes:
    return lzma.decompress(packed.tobytes())
