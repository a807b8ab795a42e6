"""The embedder in the folders of `recipes.hindi_bengali_transfer`. It is here so that every command opens them."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from khichdi.errors import InputError
from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.packed import Encoded
from khichdi.storage.restoring import Arrays, Stored, check_known, restored
from khichdi.text.cleaners import Cleaner

# These are read with no window, and attention's time grows with the square of the length.
MOST_CLEANED_WORDS = 20_000


class CleanedWordEmbedder(WordEmbedder):
    """It reads only the words that a `Cleaner` keeps."""

    KIND: ClassVar[str] = "cleaned-words"

    def __init__(self, *, cleaner: Cleaner, **table: Any) -> None:
        super().__init__(**table)
        self.cleaner = cleaner

    def read(self, texts: Sequence[str]) -> list[Encoded]:
        sentences = self.cleaner(texts, self.text_rules)
        longest = max(map(len, sentences), default=0)
        if longest > MOST_CLEANED_WORDS:
            raise InputError(f"a text has {longest:,} words, over the limit of {MOST_CLEANED_WORDS:,}: split it")
        return self.encode(sentences)

    def stored(self) -> Stored:
        cleaner = {"style": self.cleaner.style, "stop_words": sorted(self.cleaner.stop_words)}
        description, arrays = super().stored()
        return description | {"cleaner": cleaner}, arrays

    @classmethod
    def restore(cls, arrays: Arrays, dim: int, /, **description: Any) -> Self:
        cleaner = description.pop("cleaner")
        check_known("key", description, ["gram_gain", "words", "grams", "sounds", "has_hashes"])
        cleaner = restored(Cleaner, cleaner | {"stop_words": frozenset(cleaner["stop_words"])})
        return super().restore(arrays, dim, cleaner=cleaner, **description)
