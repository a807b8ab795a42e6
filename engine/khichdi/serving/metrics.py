"""What `/metrics` shows. Every label's value comes from the server or from the model, and none from a request."""

from collections import Counter as Tally
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from khichdi.tables import spell

_SECONDS = 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10
_RECENT_ROWS = 1000
_OF_WORDS = "words"  # the task under which a tagger's tags are counted


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        common: dict[str, Any] = {"namespace": "khichdi", "registry": self.registry}
        requests = Counter("requests", "Requests answered.", ["route", "status"], **common)
        self._seconds = Histogram("predict_seconds", "The time to give scores.", buckets=_SECONDS, **common)
        self._rows = Counter("rows", "Texts scored.", **common)
        self._unknown = Counter("rows_without_evidence", "Texts marked unknown.", **common)
        labels = Counter("labels", "Labels given.", ["task", "label"], **common)
        self._reloads = Counter("reloads", "Attempts to take up a new model.", ["outcome"], **common)
        self._model = Info("model", "The model that answers now.", **common)
        # Finding a series checks its names and takes a lock, which costs more than the counting does.
        self._requests = cache(requests.labels)
        self._labels = cache(labels.labels)
        self._recent: deque[bool] = deque(maxlen=_RECENT_ROWS)
        share = Gauge("share_without_evidence", f"Of the last {_RECENT_ROWS:,} texts, those marked unknown.", **common)
        share.set_function(lambda: self._recent.count(True) / max(len(self._recent), 1))
        for outcome in ("taken", "unchanged", "refused"):  # so that an alert sees the first one as a rise
            self._reloads.labels(outcome)

    def count_request(self, route: str, status: int) -> None:
        self._requests(route, status).inc()

    def time_answer(self, seconds: float) -> None:
        self._seconds.observe(seconds)

    def count_results(self, results: Sequence[dict[str, Any]]) -> None:
        for (task, label), count in Tally(_labels_given(results)).items():
            self._labels(task, label).inc(count)
        unknown = list(map(_is_unknown, results))
        self._rows.inc(len(results))
        self._unknown.inc(sum(unknown))
        self._recent.extend(unknown)

    def count_reload(self, outcome: str) -> None:
        self._reloads.labels(outcome).inc()

    def name_model(self, fingerprint: str) -> None:
        self._model.info({"fingerprint": fingerprint})


def _labels_given(results: Sequence[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """Each with its task."""
    for result in results:
        if "tasks" not in result:
            for word in result["words"]:
                yield _OF_WORDS, spell(word["tag"])
            continue
        for task, prediction in result["tasks"].items():
            for label in prediction.get("labels") or [prediction["label"]]:
                yield task, spell(label)


def _is_unknown(result: dict[str, Any]) -> bool:
    return any(prediction["review"] == "unknown" for prediction in result.get("tasks", {}).values())
