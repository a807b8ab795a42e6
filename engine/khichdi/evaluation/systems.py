"""What can be scored: a model, or any other system by its answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.answers import Answers, ByTask, answers_of, for_tasks_of
from khichdi.data.examples import Examples
from khichdi.data.labels.spelling import key_of
from khichdi.data.tasks import Task, with_spans
from khichdi.evaluation.disguises import disguised
from khichdi.evaluation.scorecard import HeadPredictions, Scorecard
from khichdi.tables import spell


class Predictor(Protocol):
    """What scoring needs of a `Model`."""

    @property
    def tasks(self) -> list[Task]: ...
    def predict(self, texts: Sequence[str]) -> Sequence[HeadPredictions]: ...
    def trained_share(self, texts: Sequence[str]) -> float: ...


class Labelled(NamedTuple):
    """The rows to score on."""

    rows: Examples
    truth: ByTask

    @classmethod
    def of(cls, rows: Examples) -> Self:
        return cls(rows, answers_of(rows.tasks, rows.targets))


@dataclass(frozen=True)
class ModelSystem:
    name: str  # a sentence for the report
    model: Predictor
    called: str = "the model"  # in an error

    def answers(self, labelled: Labelled) -> ByTask:
        """Under the names of the true tasks."""
        classes, probabilities = zip(*self.model.predict(labelled.rows.texts), strict=True)
        answers = answers_of(self.model.tasks, np.column_stack(classes))
        for task, span in with_spans(self.model.tasks):
            by_label = dict(zip(map(spell, task.labels), task.probabilities(probabilities[span]).T, strict=True))
            answers[task.name] = answers[task.name]._replace(probabilities=by_label)
        return for_tasks_of(labelled.truth, answers, self.called)

    def trained_share(self, rows: Examples) -> float:
        return self.model.trained_share(rows.texts)

    def scorecards(self, labelled: Labelled, disguises: Sequence[str] = ()) -> list[Scorecard]:
        """The rows must have the model's tasks."""
        rows = labelled.rows
        cards = scorecards(self.model, rows, "labelled")
        by_disguise = {
            name: scorecards(self.model, replace(rows, texts=disguised(rows.texts, name)), name) for name in disguises
        }
        return [
            replace(card, disguised={name: again[at].confusion.macro_f1 for name, again in by_disguise.items()})
            for at, card in enumerate(cards)
        ]


@dataclass(frozen=True)
class OtherSystem:
    """Only its answers are known, so it cannot be given a disguised text."""

    name: str
    answers: Callable[[Labelled], ByTask]

    def trained_share(self, rows: Examples) -> float:
        return 0.0

    def scorecards(self, labelled: Labelled, disguises: Sequence[str] = ()) -> list[Scorecard]:
        return [card for (card,) in cards_of_answers(labelled, self.answers(labelled))]


System = ModelSystem | OtherSystem


def scorecards(model: Predictor, examples: Examples, source: str) -> list[Scorecard]:
    """For the tasks that these rows have labels for."""
    share = model.trained_share(examples.texts)
    predictions = model.predict(examples.texts)
    return [
        Scorecard.of(examples, task, predictions[span], source=source, trained_share=share)
        for task, span in with_spans(examples.tasks)
        if examples.has_labels_for(task)
    ]


def cards_of_answers(labelled: Labelled, *systems: ByTask) -> list[list[Scorecard]]:
    """For each task that all the systems answer, a card for each. They have one list of labels."""
    return [
        _cards(labelled.rows, name, true, [system[name] for system in systems])
        for name, true in labelled.truth.items()
        if all(name in system for system in systems)
    ]


def _cards(rows: Examples, name: str, true: Answers, systems: Sequence[Answers]) -> list[Scorecard]:
    sides = [true, *systems]
    first_spellings = {key_of(label): label for side in reversed(sides) for label in side.labels}
    true_labels = set(true.labels)  # in Python, "a" and "A" are two classes

    @cache
    def respelled(label: str) -> str:
        return label if label in true_labels else first_spellings[key_of(label)]

    labels = sorted(true.judged or {respelled(label) for side in sides for label in side.labels})
    task = Task(name, labels or ["any"], is_multi=true.is_multi)

    def classes_of(side: Answers) -> NDArray[np.int64]:
        return task.targets([None if row is None else list(map(respelled, row)) for row in side.rows])

    examples = replace(rows, tasks=[task], targets=classes_of(true))
    return [_card(examples, task, classes_of(system), system.probabilities) for system in systems]


def _card(examples: Examples, task: Task, classes: NDArray[np.int64], by_label: Mapping[str, NDArray]) -> Scorecard:
    """A label for which the system has no probability gets none."""
    if by_label:
        by_key = {key_of(label): values for label, values in by_label.items()}
        columns = [by_label.get(label, by_key.get(key_of(label), np.zeros(len(classes)))) for label in task.labels]
        probabilities = task.by_head(np.column_stack(columns))
    else:
        probabilities = [
            np.eye(len(head.labels), dtype=np.float32)[column.clip(0)]
            for head, column in zip(task.heads, classes.T, strict=True)
        ]
    card = Scorecard.of(examples, task, list(zip(classes.T, probabilities, strict=True)), source="labelled")
    return replace(card, has_probabilities=bool(by_label))
