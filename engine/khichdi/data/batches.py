"""Taking a stream of texts in batches."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
_BATCH_TEXTS, _BATCH_CHARACTERS = 2000, 250_000


def in_batches(items: Iterable[Item], characters_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Batches large enough to be quick, and small enough for memory however long the texts are."""
    if (
        isinstance(items, list)
        and 0 < len(items) <= _BATCH_TEXTS
        and sum(map(characters_of, items)) <= _BATCH_CHARACTERS
    ):
        yield items
        return
    batch, characters = [], 0
    for item in items:
        batch.append(item)
        characters += characters_of(item)
        if len(batch) == _BATCH_TEXTS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def regroup(items: Iterable[Item], sizes: Iterable[int]) -> list[list[Item]]:
    remaining = iter(items)
    return [list(islice(remaining, size)) for size in sizes]
