"""Telling a slip of the fingers from a new label."""

import re
from collections.abc import Iterator, Sequence

from khichdi.data.labels.spelling import words_key

_SHORTEST_LABEL = 4  # shorter ones, such as HOF and OFF, differ by a letter on purpose
_DIGITS = re.compile(r"\d+")


def misspelt(typed: str, labels: Sequence[str]) -> str | None:
    """The label that it is one letter away from: added, lost, changed or moved."""
    by_key = {words_key(label): label for label in labels}
    key = words_key(typed)
    if key in by_key:
        return None
    for other, label in by_key.items():
        is_comparable = len(other) >= _SHORTEST_LABEL and _DIGITS.findall(other) == _DIGITS.findall(key)
        if is_comparable and not set(_with_a_letter_lost(key)).isdisjoint(_with_a_letter_lost(other)):
            return label
    return None


def _with_a_letter_lost(word: str) -> Iterator[str]:
    """Or with none."""
    return (word[:at] + word[at + 1 :] for at in range(len(word) + 1))
