"""Scoring one batch in a second process while this one writes the last and reads the next.

A second thread is slower than none: both halves are mostly Python, and would take turns.
"""

import signal
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from khichdi.runtime.threads import most_threads

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Kept = TypeVar("Kept")
Sent = TypeVar("Sent")
Result = TypeVar("Result")


def can_overlap() -> bool:
    """Only on Linux is a fork safe, which hands over the model and its compiled code at no cost."""
    return sys.platform == "linux" and most_threads() > 1


def map_in_turn(
    work: Callable[[Sent], Result], batches: Iterator[tuple[Kept, Sent]]
) -> Generator[tuple[Kept, Result], None, None]:
    return ((kept, work(sent)) for kept, sent in batches)


def map_ahead(
    work: Callable[[Sent], Result], batches: Iterator[tuple[Kept, Sent]]
) -> Generator[tuple[Kept, Result], None, None]:
    """A result waits for the next batch, so they must not come from a stream. Closing stops the other process."""
    yield from map_in_turn(work, islice(batches, 1))  # it is often the only one, and it loads the kernels
    batch = next(batches, None)
    if not batch:
        return
    import multiprocessing

    to_worker, to_parent = multiprocessing.Pipe()
    worker = multiprocessing.get_context("fork").Process(target=_serve, args=(work, to_parent, to_worker), daemon=True)
    worker.start()
    to_parent.close()
    try:
        to_worker.send(batch[1])
        while batch:
            kept = batch[0]
            try:
                batch = next(batches, None)
            except Exception:  # what came before a broken batch is still answered
                yield kept, _answer(to_worker)
                raise
            result = _answer(to_worker)
            if batch:
                to_worker.send(batch[1])
            yield kept, result
    finally:
        to_worker.close()
        worker.kill()
        worker.join()


def _answer(worker: "Connection") -> Any:
    try:
        answer = worker.recv()
    except (EOFError, ConnectionError):
        raise ChildProcessError("the process that scores was stopped: OMP_NUM_THREADS=1 does without it") from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _serve(work: Callable, parent: "Connection", other_end: "Connection") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets it too
    other_end.close()  # or the parent's death would go unnoticed
    with suppress(EOFError, ConnectionError):
        while True:
            sent = parent.recv()
            try:
                answer = work(sent)
            except Exception as error:
                answer = error
            parent.send(answer)
