"""Taking a stream of texts in batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from khichdi.text.words import Batch

Item = TypeVar("Item")
BATCH_TEXTS, BATCH_CHARACTERS = 2000, 250_000


def in_batches(items: Iterable[Item], characters_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Batches large enough to be quick, and small enough for memory however long the texts are."""
    batch, characters = [], 0
    for item in items:
        batch.append(item)
        characters += characters_of(item)
        if len(batch) == BATCH_TEXTS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def batches_of(texts: Sequence[str]) -> Iterator[Batch]:
    """The same for texts that are all at hand. No texts are one empty batch."""
    if isinstance(texts, Batch):
        yield texts
        return
    for at in range(0, len(texts) or 1, BATCH_TEXTS):
        batch = Batch(texts[at : at + BATCH_TEXTS])
        if batch.lengths.sum() <= BATCH_CHARACTERS:
            yield batch
        else:
            yield from map(Batch, in_batches(batch, len))


def read_once(texts: Sequence[str]) -> Sequence[str]:
    """As a `Batch` if they fit in one, so that the steps that follow share their work."""
    first = next(batches_of(texts))
    return first if len(first) == len(texts) else texts


def regroup(items: Iterable[Item], sizes: Iterable[int]) -> list[list[Item]]:
    remaining = iter(items)
    return [list(islice(remaining, size)) for size in sizes]
