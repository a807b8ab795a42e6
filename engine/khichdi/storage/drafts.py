"""The hidden file that is written before it takes an output's name. Only SIGKILL leaves one behind."""

import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_unfinished: set[Path] = set()


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A free name in the same folder. What is still under it at the end of the block is removed."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")  # threads, and containers, share a process id
    with _catching_stop_signals():
        _unfinished.add(draft)
        try:
            yield draft
        finally:
            _remove(draft)


def _remove(draft: Path) -> None:
    with suppress(OSError):  # it is gone, or was never made
        draft.unlink()
    _unfinished.discard(draft)


@contextmanager
def _catching_stop_signals() -> Iterator[None]:
    """They end Python with no `finally`. A program that has a handler of its own keeps it."""
    is_main = threading.current_thread() is threading.main_thread()
    caught = [number for number in _STOP_SIGNALS if is_main and signal.getsignal(number) is signal.SIG_DFL]
    for number in caught:
        signal.signal(number, _remove_drafts_and_stop)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _remove_drafts_and_stop(number: int, _frame: object) -> None:
    for draft in list(_unfinished):
        _remove(draft)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # a container's first process outlives the signal
