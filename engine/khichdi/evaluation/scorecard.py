"""How one task's predictions compare with its labels."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import NO_LABEL, Examples
from khichdi.data.tagged.sentences import TaggedText
from khichdi.evaluation.metrics import Confusion, Reliability
from khichdi.evaluation.verdict import Verdict, grave_warnings, judge
from khichdi.tables import spell
from khichdi.text.mojibake import as_written

if TYPE_CHECKING:
    from khichdi.tagging.tagger import WordTagger


class Mistake(NamedTuple):
    line: int
    text: str
    label: str
    answer: str
    probability: float  # of the answer
    source: str | None = None  # if the rows come from several


@dataclass(frozen=True)
class Scorecard:
    task: str
    source: str  # what kind of rows these are, such as "dev"
    labels: list[str]
    examples: Examples  # the rows that have a label for the task
    targets: NDArray[np.int64]
    predictions: NDArray[np.int64]
    probabilities: NDArray[np.float32]  # (rows, the classes that the model knows)
    majority: int
    unit: str = "rows"
    disguised: dict[str, float] = field(default_factory=dict)  # macro F1 under each disguise that was tried
    trained_share: float = 0.0  # of the rows, if the model is known to have been trained on many
    has_probabilities: bool = True  # those of a file of predictions are only ones and zeros

    @classmethod
    def of(
        cls,
        examples: Examples,
        task: int,
        predictions: NDArray[np.int64],
        probabilities: NDArray[np.float32],
        *,
        source: str,
        majority: int | None = None,
        trained_share: float = 0.0,
    ) -> Self:
        """`majority` is the class that the baseline always predicts; by default, the commonest in these rows."""
        rows = np.flatnonzero(examples.targets[:, task] != NO_LABEL)
        return cls(
            examples.heads[task].name,
            source,
            list(map(spell, examples.heads[task].labels)),
            examples.subset(rows),
            examples.targets[rows, task],
            predictions[rows],
            probabilities[rows],
            int(examples.counts(task).argmax()) if majority is None else majority,
            trained_share=trained_share,
        )

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion.of(self.targets, self.predictions, len(self.labels))

    @cached_property
    def baseline(self) -> Confusion:
        return Confusion.of(self.targets, np.full_like(self.targets, self.majority), len(self.labels))

    @property
    def baseline_label(self) -> str:
        return self.labels[self.majority]

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return self.confusion.intervals()

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        return self.probabilities[np.arange(len(self.predictions)), self.predictions]

    @cached_property
    def reliability(self) -> Reliability:
        return Reliability.of(self.confidence, self.predictions == self.targets)

    @cached_property
    def by_source(self) -> dict[str, Confusion]:
        """For each file or public set apart, if the rows come from several."""
        rows = rows_by_source(self.examples)
        return {
            name: Confusion.of(self.targets[own], self.predictions[own], len(self.labels)) for name, own in rows.items()
        }

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self)

    def is_member(self, label: int) -> NDArray[np.bool_]:
        return self.targets == label

    def mistakes(self, most: int) -> list[Mistake]:
        """The most confident first."""
        true, answers = ([self.labels[at] for at in each.tolist()] for each in (self.targets, self.predictions))
        return most_confident(self.examples, true, answers, self.confidence, most)

    def warnings(self) -> Iterator[str]:
        if self.confusion.predicts_one_class and np.count_nonzero(self.confusion.support) > 1:
            yield f"{self.task}: the model predicts one class only, {self.labels[self.predictions[0]]!r}, on these rows"

    def as_json(self) -> dict[str, Any]:
        return scores_as_json(self) | {"confusion": self.confusion.counts.tolist()}


def rows_by_source(examples: Examples) -> dict[str, NDArray[np.bool_]]:
    sources = np.array(examples.sources, object)
    return {name: sources == name for name in dict.fromkeys(examples.sources)}


def most_confident(
    examples: Examples, true: Sequence[str], answers: Sequence[str], confidence: NDArray, most: int
) -> list[Mistake]:
    """Of the rows whose answer is not the true one."""
    wrong = np.flatnonzero(list(map(operator.ne, true, answers)))
    rows = wrong[np.argsort(-confidence[wrong], kind="stable")[:most]].tolist()
    lines, texts, sources = examples.lines, list(map(as_written, examples.texts)), examples.sources
    return [
        Mistake(lines[at], texts[at], true[at], answers[at], float(confidence[at]), sources[at] if sources else None)
        for at in rows
    ]


def scores_as_json(card: Any) -> dict[str, Any]:
    """What a `Scorecard` and a `SetScorecard` both say."""
    confusion, by_class = card.confusion, card.confusion.by_class()
    sources = {
        name: {"rows": int(own.counts.sum()), **own.means(), "intervals": own.intervals()}
        for name, own in card.by_source.items()
    }
    optional: dict[str, Any] = {"macro_f1_disguised": card.disguised, "sources": sources}
    return {
        "rows": len(card.targets),
        **confusion.means(),
        "intervals": card.intervals,
        "calibration_error": card.reliability.error if card.has_probabilities else None,
        "majority_baseline": {"label": card.baseline_label, **card.baseline.means()},
        "averaged_classes": [label for label, occurs in zip(card.labels, confusion.occurs, strict=True) if occurs],
        "classes": {
            label: {name: float(values[at]) for name, values in by_class.items()} | {"rows": int(confusion.support[at])}
            for at, label in enumerate(card.labels)
        },
        "labels": card.labels,
        **card.verdict.as_json(),
        "warnings": grave_warnings(card),  # programs stop on any of these, so milder ones have their own key
        "all_warnings": list(card.verdict.warnings),
    } | {name: value for name, value in optional.items() if value}


def score_tagger(tagger: "WordTagger", text: TaggedText, source: str) -> Scorecard:
    tags, probabilities = tagger.answers(text.sentences, text.tag_set[len(tagger.tags) :])
    words = replace(text.in_context(), tasks=[replace(text.words.tasks[0], labels=tags)])
    return replace(Scorecard.of(words, 0, probabilities.argmax(1), probabilities, source=source), unit="words")
