"""Scorecards of a model, or of any systems' answers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from khichdi.data.answers import Answers, ByTask
from khichdi.data.examples import Examples, key_of
from khichdi.data.label_sets import indicators
from khichdi.data.tasks import NO_LABEL, Task
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.set_scorecard import Card, grouped


class Predictor(Protocol):
    """What scoring needs of a `Model`."""

    @property
    def tasks(self) -> list[Task]: ...
    def predict(self, texts: Sequence[str]) -> Sequence[Any]: ...
    def trained_share(self, texts: Sequence[str]) -> float: ...


def scorecards(model: Predictor, examples: Examples, source: str) -> list[Card]:
    """For the tasks that these rows have labels for."""
    share = model.trained_share(examples.texts)
    cards = [
        Scorecard.of(examples, at, *each, source=source, trained_share=share) if examples.counts(at).any() else None
        for at, each in enumerate(model.predict(examples.texts))
    ]
    return grouped(model.tasks, cards)


def cards_of_answers(rows: Examples, truth: ByTask, *systems: ByTask) -> list[list[Card]]:
    """For each task that all the systems answer, a card for each. They have one list of labels."""
    shared = [task for task in truth if all(task in system for system in systems)]
    return [_cards(rows, task, truth[task], [system[task] for system in systems]) for task in shared]


def _cards(rows: Examples, name: str, true: Answers, systems: Sequence[Answers]) -> list[Card]:
    by_key = {key_of(label): label for each in reversed([true, *systems]) for label in each.labels}
    exact = set(true.labels)  # in Python, "a" and "A" are two classes
    spelling = cache(lambda label: label if label in exact else by_key[key_of(label)])
    labels = sorted({spelling(label) for each in [true, *systems] for label in each.labels})
    tasks = [Task(name, labels or ["any"], is_multi=True)] if true.is_multi else [Task(name, labels)]
    numbers = {label: at for at, label in enumerate(labels)}

    def classes_of(answers: Answers) -> NDArray[np.int64]:
        sets = [own and list(map(spelling, own)) for own in answers.rows]
        if true.is_multi:
            return indicators(sets, labels or ["any"])
        return np.array([[numbers[own[0]] if own else NO_LABEL] for own in sets], np.int64)

    examples = replace(rows, tasks=list(tasks), targets=classes_of(true))
    by_system = ([_bare_card(examples, *each) for each in enumerate(classes_of(system).T)] for system in systems)
    return [grouped(examples.tasks, cards)[0] for cards in by_system]


def _bare_card(examples: Examples, task: int, classes: NDArray[np.int64]) -> Scorecard:
    certain = np.eye(len(examples.heads[task].labels), dtype=np.float32)[classes.clip(0)]
    return replace(Scorecard.of(examples, task, classes, certain, source="labelled"), has_probabilities=False)
