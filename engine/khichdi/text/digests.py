"""A word as a key from which it cannot be read."""

from collections.abc import Mapping
from hashlib import blake2b


def digest_of(word: str) -> str:
    """Saved models hold these, so they must never change."""
    return blake2b(word.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def by_digest(glossary: Mapping[str, str]) -> dict[str, str]:
    """Sorted, as the order of reading would spell out sentences."""
    return dict(sorted((digest_of(word), meaning) for word, meaning in glossary.items()))
