"""The two cleaners of Phung and Cloos (2022). Their recipe's saved models read through them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from khichdi.text.scans import Kind
from khichdi.text.tokens import tokenize_all

Style = Literal["baseline", "enhanced"]
_KEPT_NUMBERS = ("0", "1", "2")


@dataclass(frozen=True)
class Cleaner:
    """Drops @names, punctuation and stop words, and keeps a hashtag's words.

    The enhanced style also drops links, and writes a number other than 0, 1 and 2 as its count of digits.
    """

    style: Style
    stop_words: frozenset[str] = frozenset()

    def __call__(self, texts: Iterable[str], text_rules: int) -> list[list[str]]:
        kinds = {Kind.WORD, Kind.NUMBER, Kind.EMOJI}
        if self.style == "baseline":
            kinds.add(Kind.LINK)
        return [self._cleaned(words) for words in tokenize_all(texts, kinds, text_rules)]

    def _cleaned(self, words: list[str]) -> list[str]:
        kept = [word for word in words if word not in self.stop_words]
        return list(map(_count_digits, kept)) if self.style == "enhanced" else kept


def _count_digits(word: str) -> str:
    digits = word.replace(",", "").replace(".", "")
    # No text gives a token with angle brackets, so a user's word cannot be taken for this one.
    return f"<{len(digits)}-digit>" if digits.isdecimal() and word not in _KEPT_NUMBERS else word
