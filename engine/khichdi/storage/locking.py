"""The writers of one folder take turns. Readers take no lock, so they need no right to write."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from khichdi.runtime.console import note
from khichdi.runtime.workers import is_leader

LOCK = ".khichdi.lock"
_SECONDS_BEFORE_A_NOTE = 3


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Within the block, no other process or thread writes to the folder. Blocks may nest.

    The lock is the system's own, so it ends with its process, however that ends.
    """
    from filelock import FileLock, Timeout

    if not is_leader():  # it writes nothing, and its leader would wait for it
        yield
        return
    folder.mkdir(parents=True, exist_ok=True)
    path = folder.resolve() / LOCK
    lock = FileLock(path, is_singleton=True, mode=0o666)  # so that a killed writer's file bars no other user
    try:
        lock.acquire(_SECONDS_BEFORE_A_NOTE)
    except Timeout:
        note(f"Waiting for another process that is writing to {folder}")
        lock.acquire()
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # Safe only while it is held: a waiter then sees that its file is gone, and makes another.
            with suppress(OSError):  # Windows refuses, and filelock removes it there
                path.unlink()
        lock.release()
