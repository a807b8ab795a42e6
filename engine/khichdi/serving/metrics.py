"""What `/metrics` shows. Every label's value comes from this file or from the model, and none from a request."""

from collections import Counter as Tally
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from khichdi.data.tables import spell

_ROUTES = frozenset(["/", "/predict", "/model", "/health", "/metrics", "/openapi.json"])
_SECONDS = 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10
_RECENT_ROWS = 1000
_OF_WORDS = "words"  # the task under which a tagger's tags are counted


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        own: dict[str, Any] = {"namespace": "khichdi", "registry": self.registry}
        ProcessCollector(registry=self.registry)
        # `labels` checks its arguments and takes a lock, which costs more than the counting does.
        self._requests = cache(Counter("requests", "Requests answered.", ["route", "status"], **own).labels)
        self._seconds = Histogram("predict_seconds", "The time to answer /predict.", buckets=_SECONDS, **own)
        self._rows = Counter("rows", "Texts scored.", **own)
        self._unknown = Counter("rows_without_evidence", "Texts marked unknown.", **own)
        self._labels = cache(Counter("labels", "Labels given.", ["task", "label"], **own).labels)
        self._reloads = Counter("reloads", "Attempts to take up a new model.", ["outcome"], **own)
        self._model = Info("model", "The model that answers now.", **own)
        self._recent: deque[bool] = deque(maxlen=_RECENT_ROWS)
        share = Gauge("share_without_evidence", f"Of the last {_RECENT_ROWS:,} texts, those marked unknown.", **own)
        share.set_function(lambda: self._recent.count(True) / max(len(self._recent), 1))
        for outcome in ("taken", "unchanged", "refused"):  # so that an alert sees the first one as a rise
            self._reloads.labels(outcome)

    def count_request(self, path: str, status: int, seconds: float) -> None:
        self._requests(path if path in _ROUTES else "other", status).inc()
        if status == 200 and path == "/predict":
            self._seconds.observe(seconds)

    def count_results(self, results: Sequence[dict[str, Any]]) -> None:
        given, unknown = list[tuple[str, str]](), []
        for result in results:
            is_unknown = False
            for task, own in result.get("tasks", {}).items():
                given += [(task, spell(label)) for label in own.get("labels") or [own["label"]]]
                is_unknown |= own["review"] == "unknown"
            if "tasks" not in result:
                given += [(_OF_WORDS, spell(word["tag"])) for word in result["words"]]
            unknown.append(is_unknown)
        for names, count in Tally(given).items():
            self._labels(*names).inc(count)
        self._rows.inc(len(results))
        self._unknown.inc(sum(unknown))
        self._recent.extend(unknown)

    def count_reload(self, outcome: str) -> None:
        self._reloads.labels(outcome).inc()

    def name_model(self, fingerprint: str) -> None:
        self._model.info({"fingerprint": fingerprint})
