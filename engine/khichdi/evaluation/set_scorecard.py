"""How a multi-label task's predictions compare with its labels: by label, micro, macro and exact match."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.data.tasks import YES, Task, with_spans
from khichdi.errors import list_some
from khichdi.evaluation.metrics import Reliability
from khichdi.evaluation.outcomes import Interval, Outcomes, as_floats, precision_recall_f1
from khichdi.evaluation.scorecard import Mistake, Scorecard, most_confident, rows_by_source, scores_as_json
from khichdi.evaluation.verdict import Verdict, judge
from khichdi.settings import Metric
from khichdi.tables import spell


@dataclass(frozen=True)
class SetConfusion:
    """Rows with the same true and predicted labels are one outcome, which makes resampling cheap."""

    true: NDArray[np.bool_]  # (outcomes, labels)
    predicted: NDArray[np.bool_]
    counts: NDArray[np.int64]  # (outcomes,)

    @classmethod
    def of(cls, true: NDArray, predicted: NDArray) -> "SetConfusion":
        """From two (rows, labels) matrices."""
        outcomes, counts = np.unique(np.stack([true, predicted], 1) == YES, axis=0, return_counts=True)
        return cls(outcomes[:, 0], outcomes[:, 1], counts)

    @property
    def support(self) -> NDArray[np.int64]:
        return self.counts @ self.true

    @property
    def occurs(self) -> NDArray[np.bool_]:
        """The labels that a macro mean covers: those that occur, as truth or as prediction."""
        return self.counts @ (self.true | self.predicted) > 0

    @property
    def macro_f1(self) -> float:
        return self.means()["macro_f1"]

    def score(self, metric: Metric) -> float:
        return self.means()["exact_match" if metric == "accuracy" else metric.replace("-", "_")]

    def by_class(self) -> dict[str, NDArray[np.float64]]:
        return precision_recall_f1(*self._totals())

    def means(self) -> dict[str, float]:
        """Exact match, and micro_, macro_ and weighted_ precision, recall and f1."""
        return as_floats(self._outcomes.means(self.counts))

    def intervals(self) -> dict[str, Interval]:
        """95% bootstrap intervals of the means."""
        return self._outcomes.intervals(self.counts)

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes.of(self.true, self.predicted, self.true.shape[1])

    def _totals(self) -> NDArray[np.int64]:
        """(3, labels): the hits, the predictions and the true rows."""
        return self.counts @ np.stack([self.true & self.predicted, self.predicted, self.true])


@dataclass(frozen=True)
class SetScorecard:
    group: Task
    parts: Sequence[Scorecard]  # of each label's yes or no, all on the same rows
    disguised: dict[str, float] = field(default_factory=dict)
    unit = "rows"

    @property
    def task(self) -> str:
        return self.group.name

    @property
    def source(self) -> str:
        return self.parts[0].source

    @property
    def examples(self) -> Examples:
        return self.parts[0].examples

    @cached_property
    def labels(self) -> list[str]:
        return list(map(spell, self.group.labels))

    @cached_property
    def targets(self) -> NDArray[np.int64]:
        """(rows, labels), as are the predictions and the probabilities."""
        return np.column_stack([part.targets for part in self.parts])

    @cached_property
    def predictions(self) -> NDArray[np.int64]:
        return np.column_stack([part.predictions for part in self.parts])

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        return np.column_stack([part.probabilities[:, YES] for part in self.parts])

    @cached_property
    def confusion(self) -> SetConfusion:
        return SetConfusion.of(self.targets, self.predictions)

    @cached_property
    def baseline(self) -> SetConfusion:
        """Says of each label what most rows do."""
        return SetConfusion.of(self.targets, np.broadcast_to(self._majority, self.targets.shape))

    @property
    def baseline_label(self) -> str:
        return self.group.answers(self._majority)[0]

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return self.confusion.intervals()

    @cached_property
    def reliability(self) -> Reliability:
        """Of every label's probability in every row."""
        return Reliability.of(self.probabilities.ravel(), self.targets.ravel() == YES)

    @cached_property
    def by_source(self) -> dict[str, SetConfusion]:
        rows = rows_by_source(self.examples)
        return {name: SetConfusion.of(self.targets[own], self.predictions[own]) for name, own in rows.items()}

    @property
    def trained_share(self) -> float:
        return self.parts[0].trained_share

    @property
    def has_probabilities(self) -> bool:
        return self.parts[0].has_probabilities

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self)

    @property
    def _majority(self) -> NDArray[np.int64]:
        return np.array([[part.majority for part in self.parts]])

    def is_member(self, label: int) -> NDArray[np.bool_]:
        return self.targets[:, label] == YES

    def mistakes(self, most: int) -> list[Mistake]:
        """The most confident first. A row's confidence is that of its surest wrong label."""
        is_wrong = self.predictions != self.targets
        confidence = (np.column_stack([part.confidence for part in self.parts]) * is_wrong).max(1)
        true, answers = map(self.group.answers, (self.targets, self.predictions))
        return most_confident(self.examples, true, answers, confidence, most)

    def warnings(self) -> Iterator[str]:
        is_missed = (self.targets.sum(0) > 0) & (self.predictions.sum(0) == 0)
        if missed := [repr(label) for label, never in zip(self.labels, is_missed, strict=True) if never]:
            yield f"{self.task}: the model never predicts {list_some(missed)} on these rows"

    def as_json(self) -> dict[str, Any]:
        return scores_as_json(self) | {"multi_label": True}


Card = Scorecard | SetScorecard


def grouped(tasks: Sequence[Task], cards: Sequence[Scorecard | None]) -> list[Card]:
    """From a card for each task, or None where it was not scored, to one for each task that a user sees."""
    scored = ((group, list(filter(None, cards[span]))) for group, span in with_spans(tasks))
    return [SetScorecard(group, own) if group.is_multi else own[0] for group, own in scored if own]
