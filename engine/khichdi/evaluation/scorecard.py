"""How one task's predictions compare with its labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.answers import judged_part
from khichdi.data.examples import Examples
from khichdi.data.tagged.sentences import TaggedText
from khichdi.data.tasks import YES, Task
from khichdi.errors import list_some
from khichdi.evaluation.metrics import Confusion, Reliability, SetConfusion, WeightedConfusion
from khichdi.evaluation.outcomes import Interval, Tally
from khichdi.evaluation.verdict import Verdict, grave_warnings, judge
from khichdi.tables import spell
from khichdi.text.mojibake import as_written

if TYPE_CHECKING:
    from khichdi.tagging.tagger import WordTagger

HeadPredictions = tuple[NDArray[np.int64], NDArray[np.float32]]  # classes, (rows,), and probabilities, (rows, classes)
# As scikit-learn has them: class numbers, (rows,), or with several labels a row ones and zeros, (rows, labels).
Classes = NDArray[np.int64]


class Mistake(NamedTuple):
    line: int
    text: str
    label: str
    answer: str
    probability: float  # of the answer
    source: str | None = None  # if the rows come from several


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    examples: Examples  # with this task alone, and the rows that have a label for it
    by_head: Sequence[HeadPredictions]
    source: str  # what kind of rows these are, such as "dev"
    majority: Sequence[int]  # for each head, the class that the baseline always predicts
    unit: str = "rows"
    disguised: Mapping[str, float] = field(default_factory=dict)  # macro F1 under each disguise that was tried
    trained_share: float = 0.0  # of the rows, if the model is known to have been trained on many
    has_probabilities: bool = True  # if not, they are only ones and zeros

    @classmethod
    def of(
        cls,
        examples: Examples,
        task: Task,
        by_head: Sequence[HeadPredictions],
        *,
        source: str,
        majority: Sequence[int] = (),
        trained_share: float = 0.0,
    ) -> Self:
        """`by_head` is for all the rows. By default the baseline predicts what is commonest in them."""
        targets = examples.targets_of(task)
        heads, is_labelled = judged_part(targets)
        if len(heads) < len(task.heads):
            task = replace(task, labels=[task.labels[head] for head in heads])
            targets, by_head = targets[:, heads], [by_head[head] for head in heads]
        rows = np.flatnonzero(is_labelled)
        labelled = replace(examples, tasks=[task], targets=targets).subset(rows)
        return cls(
            examples=labelled,
            by_head=[(classes[rows], probabilities[rows]) for classes, probabilities in by_head],
            source=source,
            majority=majority or labelled.commonest_classes(task),
            trained_share=trained_share,
        )

    def with_majority_of(self, training: Examples) -> Self:
        """With a baseline that predicts what was commonest in training."""
        names = [head.name for head in training.heads]
        return replace(self, majority=[training.commonest_class(names.index(head.name)) for head in self._task.heads])

    @property
    def weights(self) -> NDArray | None:
        """(rows,): for how many rows of a stream each stands, if they are no fair sample of it."""
        return self.examples.stands_for

    @property
    def task(self) -> str:
        return self._task.name

    @property
    def is_multi(self) -> bool:
        return self._task.is_multi

    @cached_property
    def labels(self) -> list[str]:
        return list(map(spell, self._task.labels))

    @cached_property
    def targets(self) -> Classes:
        return self._as_classes(self.examples.targets)

    @cached_property
    def predictions(self) -> Classes:
        return self._as_classes(np.column_stack([classes for classes, _ in self.by_head]))

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        """(rows, the labels that the model knows)"""
        return self._task.probabilities([probabilities for _, probabilities in self.by_head])

    @cached_property
    def is_right(self) -> NDArray[np.bool_]:
        """(rows,). A row with several labels is right only if all are."""
        return self._is_wrong.sum(1) == 0

    @cached_property
    def confusion(self) -> Confusion | SetConfusion:
        return self._confusion(self.predictions)

    def confusion_in(self, rows: NDArray) -> Confusion | SetConfusion:
        return self._confusion(self.predictions, rows)

    @cached_property
    def baseline(self) -> Confusion | SetConfusion:
        return self._confusion(np.broadcast_to(self.majority, self.targets.shape))

    @property
    def baseline_label(self) -> str:
        return self.answers(np.array([self.majority]))[0]

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        return self.confusion.intervals()

    @cached_property
    def reliability(self) -> Reliability:
        """Of each answer's probability or, with several labels a row, of every label's."""
        if self.is_multi:
            weights = None if self.weights is None else self.weights.repeat(len(self.labels))
            return Reliability.of(self.probabilities.ravel(), self.targets.ravel() == YES, weights)
        return Reliability.of(self._confidence[:, 0], self.is_right, self.weights)

    @cached_property
    def by_source(self) -> dict[str, Confusion | SetConfusion]:
        """For each file or public set apart, if the rows come from several."""
        sources = np.array(self.examples.sources, object)
        return {name: self.confusion_in(sources == name) for name in dict.fromkeys(self.examples.sources)}

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self)

    def answers(self, classes: Classes) -> list[str]:
        """As a file writes them."""
        return list(map(spell, self._task.answers(classes.reshape(-1, len(self.by_head)))))

    def holds(self, classes: Classes, labels: Sequence[int] | NDArray[np.int64]) -> NDArray[np.bool_]:
        """For each row of the targets or the predictions, whether it has any of the labels with these numbers."""
        return (classes[:, labels] == YES).any(1) if self.is_multi else np.isin(classes, labels)

    def is_member(self, label: int) -> NDArray[np.bool_]:
        return self.holds(self.targets, [label])

    def mistakes(self, most: int) -> list[Mistake]:
        """The most confident first. With several labels, a row's confidence is that of its surest wrong one."""
        confidence = (self._confidence * self._is_wrong).max(1)
        wrong = np.flatnonzero(~self.is_right)
        rows = wrong[np.argsort(-confidence[wrong], kind="stable")[:most]]
        labels = self.answers(self.targets[rows])
        answers = self.answers(self.predictions[rows])
        return [
            Mistake(
                line=self.examples.lines[row],
                text=as_written(self.examples.texts[row]),
                label=label,
                answer=answer,
                probability=float(confidence[row]),
                source=self.examples.sources[row] if self.examples.sources else None,
            )
            for row, label, answer in zip(rows.tolist(), labels, answers, strict=True)
        ]

    def warnings(self) -> Iterator[str]:
        if self.is_multi:
            missed = np.flatnonzero(self.targets.any(0) & ~self.predictions.any(0))
            if len(missed):
                names = list_some([repr(self.labels[label]) for label in missed])
                yield f"{self.task}: the model never predicts {names} on these rows"
        elif len(np.unique(self.predictions)) == 1 < len(np.unique(self.targets)):
            yield f"{self.task}: the model predicts one class only, {self.labels[self.predictions[0]]!r}, on these rows"

    def as_json(self) -> dict[str, Any]:
        confusion = self.confusion
        scores = {
            "rows": len(self.targets),
            **confusion.means(),
            "intervals": self.intervals,
            "calibration_error": self.reliability.error if self.has_probabilities else None,
            "majority_baseline": {"label": self.baseline_label, **self.baseline.means()},
            "averaged_classes": [self.labels[label] for label in np.flatnonzero(confusion.occurs)],
            "classes": self._classes_as_json(),
            "labels": self.labels,
            **self.verdict.as_json(),
            "warnings": grave_warnings(self),  # programs stop on any of these, so milder ones have their own key
            "all_warnings": list(self.verdict.warnings),
        }
        if self.disguised:
            scores["macro_f1_disguised"] = self.disguised
        if self.by_source:
            scores["sources"] = {
                name: {"rows": int(part.counts.sum()), **part.means(), "intervals": part.intervals()}
                for name, part in self.by_source.items()
            }
        return scores | ({"multi_label": True} if self.is_multi else {"confusion": confusion.counts.tolist()})

    def _classes_as_json(self) -> dict[str, dict[str, float]]:
        by_class, support = self.confusion.by_class(), self.confusion.support
        return {
            label: {name: float(values[at]) for name, values in by_class.items()} | {"rows": int(support[at])}
            for at, label in enumerate(self.labels)
        }

    @property
    def _task(self) -> Task:
        return self.examples.tasks[0]

    @property
    def _is_wrong(self) -> NDArray[np.bool_]:
        """(rows, heads)"""
        return (self.targets != self.predictions).reshape(-1, len(self.by_head))

    @property
    def _confidence(self) -> NDArray[np.float32]:
        """(rows, heads): the probability of the class that was predicted."""
        rows = np.arange(len(self.targets))
        return np.column_stack([probabilities[rows, classes] for classes, probabilities in self.by_head])

    def _as_classes(self, by_head: NDArray[np.int64]) -> Classes:
        return by_head if self.is_multi else by_head[:, 0]

    def _confusion(self, predictions: Classes, rows: NDArray | slice = slice(None)) -> Confusion | SetConfusion:
        true, predicted = self.targets[rows], predictions[rows]
        weights = None if self.weights is None else self.weights[rows]
        if self.is_multi:
            return SetConfusion.of(true, predicted, weights)
        plain = Confusion.of(true, predicted, len(self.labels))
        if weights is None:
            return plain
        return WeightedConfusion(plain.counts, Tally.of(true, predicted, len(self.labels), weights))


def score_tagger(tagger: "WordTagger", text: TaggedText, source: str) -> Scorecard:
    tags, probabilities = tagger.answers(text.sentences, text.tag_set[len(tagger.tags) :])
    task = replace(text.words.tasks[0], labels=tags)
    card = Scorecard.of(text.in_context(), task, [(probabilities.argmax(1), probabilities)], source=source)
    return replace(card, unit="words")
