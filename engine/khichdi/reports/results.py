"""What `evaluate` and `compare` find, the same on the command line and in Python."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from khichdi.data.examples import Examples
from khichdi.evaluation.alarms import check_positive
from khichdi.evaluation.comparison import TaskComparison
from khichdi.evaluation.questions import Questions
from khichdi.evaluation.ranking import TaskRanking
from khichdi.evaluation.requirements import Check
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.slices import Slices
from khichdi.evaluation.verdict import Verdict
from khichdi.reports import sections
from khichdi.reports.comparison import show_comparison, show_ranking
from khichdi.reports.document import Document, Rendered, ResultTable
from khichdi.reports.ordering import show_ordering
from khichdi.reports.report import Report
from khichdi.reports.sections import Page
from khichdi.reports.slices import show_checks, show_slices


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


_NO_QUESTIONS = Questions()


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    tasks: Sequence[Slices]
    checks: Sequence[Check]
    hints = ("\nTo see the most confident mistakes, add --report FILE.html",)

    @classmethod
    def of(
        cls, about: str, rows: Examples, cards: Sequence[Scorecard], most: int, questions: Questions = _NO_QUESTIONS
    ) -> Self:
        check_positive(cards, questions.positive)
        tasks = [Slices.of(card, questions.ways, questions.terms, questions.positive) for card in cards]
        checks = [check for requirement in questions.requirements for check in requirement.checks(tasks)]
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
            show_ordering(page, task.whole)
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
            show_ordering(page, task.whole)
            show_slices(page, task.with_usual())
            page.heading("The most confident mistakes" if card.has_probabilities else "The first mistakes", level=3)
            mistakes = card.mistakes(len(card.targets))
            sections.show_mistakes(
                page, mistakes[: self.most], total=len(mistakes), has_probabilities=card.has_probabilities
            )

    def as_json(self) -> dict[str, Any]:
        tasks = {task.whole.card.task: task.as_json() for task in self.tasks}
        found: dict[str, Any] = {"about": self.about, "rows": self.rows, "tasks": tasks}
        if self.checks:
            found["passed"] = self.passed
            found["requirements"] = [check._asdict() for check in self.checks]
        return found


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    tasks: Sequence[TaskComparison]

    def show(self, page: Page) -> None:
        page.paragraph(self.about)
        self.report(page)

    def report(self, page: Page) -> None:
        for task in self.tasks:
            show_comparison(page, task, self.most)

    def as_json(self) -> dict[str, Any]:
        tasks = {task.a.task: task.as_json(self.most) for task in self.tasks}
        return {"about": self.about, "rows": self.rows, "tasks": tasks}


@dataclass(frozen=True, repr=False)
class Ranking(Result):
    """A comparison of more than two systems."""

    tasks: Sequence[TaskRanking]

    def show(self, page: Page) -> None:
        page.paragraph(self.about)
        self.report(page)

    def report(self, page: Page) -> None:
        for task in self.tasks:
            show_ranking(page, task)

    def as_json(self) -> dict[str, Any]:
        tasks = {task.entrants[0].card.task: task.as_json() for task in self.tasks}
        return {"about": self.about, "rows": self.rows, "tasks": tasks}
