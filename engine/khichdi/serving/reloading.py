"""Taking up a changed model folder while the old model goes on answering."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from khichdi.console import note
from khichdi.errors import InputError
from khichdi.ready import folder_of
from khichdi.serving.metrics import Metrics
from khichdi.serving.service import Json, Service
from khichdi.storage.folder import model_files

WATCH_SECONDS = 0.5


class Live:
    """The service that answers now. A batch reads it once, and so is answered whole by one model."""

    def __init__(self, service: Service) -> None:
        self.metrics = Metrics()
        self.take(service)

    def take(self, service: Service) -> None:
        service.warm()
        self.service = service
        self.metrics.name_model(service.fingerprint)

    def results(self, texts: Sequence[str], explain: bool) -> list[Json]:
        self.metrics.count_results(results := self.service.results(texts, explain))
        return results

    def is_brief(self, texts: Sequence[str], explain: bool) -> bool:
        return self.service.is_brief(texts, explain)


class Reloader:
    def __init__(self, folder: Path, open_service: Callable[[Path], Service], *, watch: bool) -> None:
        self._folder, self._open_service, self._watch = folder, open_service, watch
        self._asked: SimpleQueue[bool] = SimpleQueue()  # False to stop. A signal's handler may use no other kind
        self._seen: object = None

    def ask(self, *_: object) -> None:
        self._asked.put(True)

    @contextmanager
    def running(self) -> Iterator[Live]:
        """Opens the model, and keeps it current on a thread of its own. Call it from the main thread."""
        hang_up = getattr(signal, "SIGHUP", None)  # Windows has none
        before = signal.signal(hang_up, self.ask) if hang_up else None  # first, or one during the start would kill
        try:
            live = Live(self._open())
            (thread := Thread(target=self._run, args=[live], daemon=True)).start()
            try:
                yield live
            finally:
                self._asked.put(False)
                thread.join()  # a process that exits while torch computes may abort
        finally:
            if hang_up:
                signal.signal(hang_up, before)

    def _run(self, live: Live) -> None:
        outcome = None
        while True:
            try:
                asked = [self._asked.get(timeout=WATCH_SECONDS if self._watch else None)]
            except Empty:
                asked = []
            asked += [self._asked.get() for _ in range(self._asked.qsize())]
            if not all(asked):
                return
            if asked or self._stamp() != self._seen:
                was_refused = outcome == "refused"
                outcome, message = self._reload(live)
                if outcome == "unchanged" and not (asked or was_refused):  # as in the middle of a save
                    continue
                live.metrics.count_reload(outcome)
                with suppress(OSError):  # SIGHUP also comes when the terminal has closed
                    note(message)

    def _reload(self, live: Live) -> tuple[str, str]:
        old = live.service
        try:
            if (new := self._open()).fingerprint == old.fingerprint:
                return "unchanged", f"The model is unchanged: {old.fingerprint}"
            live.take(new)
        except Exception as error:  # whatever is wrong with the new model must not stop the old one
            cause = error if isinstance(error, InputError | OSError) else repr(error)
            return "refused", f"Refused the new model, and kept {old.fingerprint}: {cause}"
        warning = ". Warning: its tasks or labels differ from the last one's" * (new.labels != old.labels)
        return "taken", f"Took up the model {new.fingerprint}{warning}"

    def _open(self) -> Service:
        self._seen = self._stamp()  # first, so that a change during the reading is not missed
        return self._open_service(self._folder)

    def _stamp(self) -> object:
        """Of the weights too: a plain copy may bring them after the description."""
        try:
            files = [path.stat() for path in model_files(folder_of(self._folder))]
        except OSError:
            return None
        return [(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in files]
