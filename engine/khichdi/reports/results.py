"""What `evaluate` and `compare` find, the same on the command line and in Python."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from khichdi.data.answers import ByTask, answers_of, for_tasks_of
from khichdi.data.examples import Examples
from khichdi.errors import InputError
from khichdi.evaluation.alarms import check_positive
from khichdi.evaluation.comparison import TaskComparison
from khichdi.evaluation.requirements import Check, Requirement
from khichdi.evaluation.set_scorecard import Card
from khichdi.evaluation.slices import Slices
from khichdi.evaluation.slicing import TERMS, ready_to_cut
from khichdi.evaluation.systems import Predictor, cards_of_answers
from khichdi.evaluation.verdict import Verdict
from khichdi.reports import sections
from khichdi.reports.comparison import show_comparison
from khichdi.reports.document import Document, Rendered, ResultTable
from khichdi.reports.report import Report
from khichdi.reports.sections import Page
from khichdi.reports.slices import show_checks, show_slices
from khichdi.runtime.console import note
from khichdi.settings import Metric


@dataclass(frozen=True, repr=False)
class Result(Rendered):
    about: str  # names the systems
    rows: int
    most: int  # example rows in each list
    hints: ClassVar[Sequence[str]] = ()  # for a command that writes no report

    @abstractmethod
    def show(self, page: Page) -> None: ...

    @abstractmethod
    def report(self, page: Report) -> None: ...

    @abstractmethod
    def as_json(self) -> dict[str, Any]:
        """What --json prints."""

    @property
    def scores(self) -> dict[str, Any]:
        """The task's part of `as_json()`; with several tasks, a dict of those."""
        tasks = self.as_json()["tasks"]
        return tasks if len(tasks) > 1 else next(iter(tasks.values()))

    @property
    def tables(self) -> list[ResultTable]:
        """Each has a `header`, `rows`, `to_markdown()` and `to_latex()`."""
        return [part for part in Document(self.show).parts if isinstance(part, ResultTable)]

    def render(self, style: str) -> str:
        return Document(self.show).render(style)


@dataclass(frozen=True)
class Questions:
    """What is asked of an evaluation, beyond the scores of all rows."""

    by: Sequence[str] = ()
    terms: Sequence[str] = ()
    positive: Sequence[str] = ()
    requirements: Sequence[Requirement] = ()

    @property
    def ways(self) -> list[str]:
        """To cut the rows. A requirement brings its own."""
        required = filter(None, (each.by for each in self.requirements))
        return list(dict.fromkeys([*self.by, *[TERMS] * bool(self.terms), *required]))

    def prepared(self, rows: Examples, languages: Callable[[Sequence[str]], Sequence]) -> Examples:
        return ready_to_cut(rows, [way for way in self.ways if way != TERMS or not self.terms], languages)


_NO_QUESTIONS = Questions()


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    tasks: Sequence[Slices]
    checks: Sequence[Check]
    hints = ("\nTo see the most confident mistakes, add --report FILE.html",)

    @classmethod
    def of(
        cls, about: str, rows: Examples, cards: Sequence[Card], most: int, questions: Questions = _NO_QUESTIONS
    ) -> Self:
        check_positive(cards, questions.positive)
        tasks = [Slices.of(card, questions.ways, questions.terms, questions.positive) for card in cards]
        checks = [check for each in questions.requirements for check in each.checks(tasks)]
        return cls(about, len(rows.texts), most, tasks, checks)

    @property
    def passed(self) -> bool:
        """Whether every requirement is met."""
        return all(check.passed for check in self.checks)

    @property
    def failed(self) -> list[str]:
        """The requirements that are not."""
        return list(dict.fromkeys(check.requirement for check in self.checks if not check.passed))

    def show(self, page: Page) -> None:
        page.paragraph(self.about)
        self._show_failure(page)
        for task in self.tasks:
            card = task.whole.card
            sections.show_summary(page, card)
            sections.show_classes(page, card.labels, card.confusion)
            show_slices(page, task)
        if self.checks:
            show_checks(page, self.checks)

    def _show_failure(self, page: Page) -> None:
        if self.failed:
            text = f"Do not release this model: it does not meet {' or '.join(self.failed)}."
            page.verdict(Verdict(text, "See below which rows fall short."), "the requirements")

    def report(self, page: Report) -> None:
        """With plots, mistakes and the usual slices too."""
        self._show_failure(page)
        if self.checks:
            show_checks(page, self.checks)
        for task in self.tasks:
            card = task.whole.card
            sections.report_card(page, card)
            show_slices(page, task.with_usual())
            page.heading("The most confident mistakes" if card.has_probabilities else "The first mistakes", 3)
            mistakes = card.mistakes(len(card.targets))
            sections.show_mistakes(page, mistakes[: self.most], len(mistakes), card.has_probabilities)

    def as_json(self) -> dict[str, Any]:
        tasks = {task.whole.card.task: task.whole.card.as_json() | task.as_json() for task in self.tasks}
        gate = {"passed": self.passed, "requirements": [check._asdict() for check in self.checks]}
        return {"about": self.about, "rows": self.rows, "tasks": tasks} | (gate if self.checks else {})


@dataclass(frozen=True)
class Side:
    name: str
    answers: ByTask  # under the names of the true tasks
    trained_share: float = 0.0

    @classmethod
    def of_model(cls, name: str, model: Predictor, rows: Examples, truth: ByTask, called: str = "the model") -> Self:
        """`called` is its name in an error."""
        answers = answers_of(model.tasks, np.column_stack([classes for classes, _ in model.predict(rows.texts)]))
        return cls(name, for_tasks_of(truth, answers, called), model.trained_share(rows.texts))


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    tasks: Sequence[TaskComparison]

    @classmethod
    def of(cls, a: Side, b: Side, rows: Examples, truth: ByTask, metric: Metric, most: int) -> Self:
        if not (pairs := cards_of_answers(rows, truth, a.answers, b.answers)):
            raise InputError(f"A predicts {', '.join(a.answers)} and B {', '.join(b.answers)}: they share no task")
        if alone := [task for task in truth if (task in a.answers) != (task in b.answers)]:
            note(f"Only one side predicts {', '.join(alone)}, so that is left out")
        tasks = [TaskComparison(one, other, metric, (a.trained_share, b.trained_share)) for one, other in pairs]
        return cls(f"(A) {a.name} (B) {b.name}", len(rows.texts), most, tasks)

    def show(self, page: Page) -> None:
        page.paragraph(self.about)
        self.report(page)

    def report(self, page: Page) -> None:
        for task in self.tasks:
            show_comparison(page, task, self.most)

    def as_json(self) -> dict[str, Any]:
        tasks = {task.a.task: task.as_json(self.most) for task in self.tasks}
        return {"about": self.about, "rows": self.rows, "tasks": tasks}
