"""Taking a stream of texts in batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np

from khichdi.text.words import Batch

Item = TypeVar("Item")
BATCH_TEXTS, BATCH_CHARACTERS = 4000, 240_000  # with half of these, a linear model takes a tenth longer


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
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    start = 0
    while True:
        characters_so_far = lengths[start : start + BATCH_TEXTS].cumsum()
        # The text that passes the limit is the batch's last.
        count = min(int(characters_so_far.searchsorted(BATCH_CHARACTERS, "right")) + 1, len(characters_so_far))
        batch = Batch(texts[start : start + count])
        batch.lengths = lengths[start : start + count]
        yield batch
        start += count
        if start == len(texts):
            return


def read_once(texts: Sequence[str]) -> Sequence[str]:
    """As a `Batch` if they fit in one, so that the steps that follow share their work."""
    first = next(batches_of(texts))
    return first if len(first) == len(texts) else texts


def regroup(items: Iterable[Item], sizes: Iterable[int]) -> list[list[Item]]:
    remaining = iter(items)
    return [list(islice(remaining, size)) for size in sizes]
