"""Which words of a user's rows a model folder may spell out. Any other may be stored only as a hash."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

LEAST_ROWS = 5
MOST_DIGITS = 3  # more could be a piece of a phone, card or account number


def storable_words(rows: Iterable[Iterable[str]]) -> list[str]:
    """The words that at least five different rows have, bar long numbers, with the most frequent first.

    `rows` are tokenised texts. Rows with the same words count once.
    Ties are in alphabetical order, as the order of reading would spell out sentences.
    """
    has_letters = cache(_has_letters)
    seen: set[int] = set()
    counts: Counter[str] = Counter()
    for row in map(set, rows):
        # A copy that differs only in its punctuation, emoji or numbers is still a copy.
        key = hash(frozenset(filter(has_letters, row)))
        if key not in seen:
            seen.add(key)
            counts.update(row)
    words = [word for word, count in counts.items() if count >= LEAST_ROWS and not _is_long_number(word)]
    return sorted(words, key=lambda word: (-counts[word], word))


def _has_letters(word: str) -> bool:
    return any(map(str.isalpha, word))


def _is_long_number(word: str) -> bool:
    return sum(map(str.isdigit, word)) > MOST_DIGITS
