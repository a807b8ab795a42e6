"""Taking up a changed model folder while the old model goes on answering."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Literal

from khichdi.errors import InputError
from khichdi.ready import folder_of
from khichdi.runtime.console import note
from khichdi.serving.compatibility import breaking_changes
from khichdi.serving.metrics import Metrics
from khichdi.serving.schemas import Extras, Json
from khichdi.serving.service import Service
from khichdi.storage.folder import model_files

WATCH_SECONDS = 0.5
_Order = Literal["reload", "stop"]


class Live:
    """The service that answers now. A batch reads it once, and so is answered whole by one model."""

    def __init__(self, service: Service) -> None:
        self.metrics = Metrics()
        self.take(service)

    def take(self, service: Service) -> None:
        service.warm()
        self.service = service
        self.metrics.name_model(service.fingerprint)

    def results(self, texts: Sequence[str], extras: Extras) -> list[Json]:
        results = self.service.results(texts, extras)
        self.metrics.count_results(results)
        return results

    def is_brief(self, texts: Sequence[str], extras: Extras) -> bool:
        return self.service.is_brief(texts, extras)


class Reloader:
    def __init__(self, folder: Path, open_service: Callable[..., Service], *, watch: bool) -> None:
        """`open_service` takes the folder, and as `earlier` the service to be replaced."""
        self._folder = folder
        self._open_service = open_service
        self._watch = watch
        self._orders: SimpleQueue[_Order] = SimpleQueue()  # a signal's handler may use no other kind of queue
        self._opened_stamp: object = None

    def ask(self, *_: object) -> None:
        self._orders.put("reload")

    @contextmanager
    def running(self) -> Iterator[Live]:
        """Opens the model, and keeps it current on a thread of its own. Call it from the main thread."""
        with _on_hang_up(self.ask):  # first, or a SIGHUP during the start would kill
            live = Live(self._open(earlier=None))
            thread = Thread(target=self._run, args=[live], daemon=True)
            thread.start()
            try:
                yield live
            finally:
                self._orders.put("stop")
                thread.join()  # a process that exits while torch computes may abort

    def _run(self, live: Live) -> None:
        outcome = None
        while "stop" not in (orders := self._next_orders()):
            if not orders and self._stamp() == self._opened_stamp:
                continue
            was_refused = outcome == "refused"
            outcome, message = self._reload(live)
            if outcome == "unchanged" and not orders and not was_refused:  # as in the middle of a save
                continue
            live.metrics.count_reload(outcome)
            with suppress(OSError):  # SIGHUP also comes when the terminal has closed
                note(message)

    def _next_orders(self) -> set[_Order]:
        """All that are waiting. There are none if it is only time to look at the folder again."""
        try:
            orders = {self._orders.get(timeout=WATCH_SECONDS if self._watch else None)}
        except Empty:
            return set()
        while not self._orders.empty():
            orders.add(self._orders.get())
        return orders

    def _reload(self, live: Live) -> tuple[str, str]:
        """The outcome, and a line that tells it."""
        old = live.service
        try:
            new = self._open(earlier=old)
            if new.fingerprint == old.fingerprint:
                return "unchanged", f"The model is unchanged: {old.fingerprint}"
            changes = "; ".join(breaking_changes(old.description(), new.description()))
            if changes:
                raise InputError(f"{changes}. That would break clients: restart the server when they are ready")
            live.take(new)
        except Exception as error:  # whatever is wrong with the new model must not stop the old one
            cause = error if isinstance(error, InputError | OSError) else repr(error)
            return "refused", f"Refused the new model, and kept {old.fingerprint}: {cause}"
        return "taken", f"Took up the model {new.fingerprint}"

    def _open(self, earlier: Service | None) -> Service:
        self._opened_stamp = self._stamp()  # first, so that a change during the reading is not missed
        return self._open_service(self._folder, earlier=earlier)

    def _stamp(self) -> object:
        """Of the weights too: a plain copy may bring them after the description."""
        try:
            files = [path.stat() for path in model_files(folder_of(self._folder))]
        except OSError:
            return None
        return [(file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in files]


@contextmanager
def _on_hang_up(handler: Callable[..., None]) -> Iterator[None]:
    if not hasattr(signal, "SIGHUP"):  # Windows has none
        yield
        return
    earlier_handler = signal.signal(signal.SIGHUP, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, earlier_handler)
