"""Taking a stream of texts in batches."""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from khichdi.text.words import Batch

Item = TypeVar("Item")
Result = TypeVar("Result")
_AHEAD = 3  # batches
_TURN_SECONDS = 5e-5
_BATCH_TEXTS, _BATCH_CHARACTERS = 2000, 250_000


def in_batches(items: Iterable[Item], characters_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Batches large enough to be quick, and small enough for memory however long the texts are."""
    batch, characters = [], 0
    for item in items:
        batch.append(item)
        characters += characters_of(item)
        if len(batch) == _BATCH_TEXTS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def batches_of(texts: Sequence[str]) -> Iterator[Batch]:
    """The same for texts that are all at hand. No texts are one empty batch."""
    if isinstance(texts, Batch):
        yield texts
        return
    for at in range(0, len(texts) or 1, _BATCH_TEXTS):
        if sum(map(len, batch := Batch(texts[at : at + _BATCH_TEXTS]))) <= _BATCH_CHARACTERS:
            yield batch
        else:
            yield from map(Batch, in_batches(batch, len))


def map_ahead(work: Callable[[Item], Result], batches: Iterator[Item]) -> Generator[Result, None, None]:
    """As `map`, but a second thread works while this one fetches later batches and uses earlier results.

    A result waits for those batches, so they must not come from a stream. Close the generator to stop the thread.
    """
    # The first batch is often the only one. It also compiles, which only this thread could be interrupted in.
    yield from map(work, islice(batches, 1))
    if (batch := next(batches, None)) is None:
        return
    from concurrent.futures import ThreadPoolExecutor

    with _short_turns(), ThreadPoolExecutor(1) as pool:
        pending = deque([pool.submit(work, batch)])
        while pending:
            try:
                pending.extend(pool.submit(work, batch) for batch in islice(batches, _AHEAD - len(pending)))
            except Exception:  # what came before a broken batch is still answered
                yield from (each.result() for each in pending)
                raise
            yield pending.popleft().result()


@contextmanager
def _short_turns() -> Iterator[None]:
    """After each compiled call a thread waits for its turn at Python, by default longer than the call took."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(_TURN_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(before)


def read_once(texts: Sequence[str]) -> Sequence[str]:
    """As a `Batch` if they fit in one, so that the steps that follow share their work."""
    return first if len(first := next(batches_of(texts))) == len(texts) else texts


def regroup(items: Iterable[Item], sizes: Iterable[int]) -> list[list[Item]]:
    remaining = iter(items)
    return [list(islice(remaining, size)) for size in sizes]
