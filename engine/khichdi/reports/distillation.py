"""How close a student comes to its teacher."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from khichdi.data.examples import Examples
from khichdi.evaluation.metrics import HEADLINES
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.systems import scorecards
from khichdi.evaluation.verdict import judge_student
from khichdi.model.model import Model
from khichdi.reports.report import Report
from khichdi.reports.sections import Page, report_card
from khichdi.settings import Student


@dataclass(frozen=True, kw_only=True)
class DistillationResult:
    teacher: Model
    student: Model
    kind: Student
    seed: int
    text_count: int
    agreement: Sequence[float]  # by head
    dev: Examples | None

    def show(self, page: Page) -> None:
        page.verdict(judge_student(min(self.agreement), self._teacher_cards, self._student_cards), "the student")
        page.paragraph(
            f"The student ({self.kind}) learned the teacher's answers on {self.text_count:,} texts, "
            f"with seed {self.seed}."
        )
        if self.teacher.thresholds:
            page.warning("The teacher's threshold does not carry over: set the student's with `khichdi threshold`")
        shares = [[head.name, f"{share:.3f}"] for head, share in zip(self.teacher.heads, self.agreement, strict=True)]
        page.table(["task", "agreement with the teacher on held-out texts"], shares)
        if self.dev:
            self._show_dev_scores(page)

    def report(self, *, about: str) -> Report:
        report = Report("Distillation report", about)
        self.show(report)
        for card in self._student_cards:
            report_card(report, card)
        return report

    def _show_dev_scores(self, page: Page) -> None:
        rows = []
        for cards in zip(self._teacher_cards, self._student_cards, strict=True):
            for name in ("macro_f1", "weighted_f1"):
                scores = [f"{card.confusion.means()[name]:.4f}" for card in cards]
                rows.append([cards[0].task, HEADLINES[name], *scores])
        page.table(["task", "on the dev rows", "teacher", "student"], rows)

    @cached_property
    def _teacher_cards(self) -> Sequence[Scorecard]:
        """With no threshold, as the student has none."""
        plain = self.teacher.without_thresholds(self.teacher.thresholds)
        return scorecards(plain, self.dev, "dev") if self.dev else []

    @cached_property
    def _student_cards(self) -> Sequence[Scorecard]:
        return scorecards(self.student, self.dev, "dev") if self.dev else []
