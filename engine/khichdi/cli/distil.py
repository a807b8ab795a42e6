"""`khichdi distil`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.common.running import (
    DeviceOption,
    DropOutdatedOption,
    OutModelOption,
    ReplaceOption,
    SeedOption,
    open_on,
)
from khichdi.cli.common.saving import saved_with_report
from khichdi.cli.common.scoring import read_labelled
from khichdi.cli.common.tables import LabelOption, MapOption, TextOption, by_number, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.runtime.packages import require
from khichdi.settings import Layout, Student

if TYPE_CHECKING:
    from khichdi.reports.sections import Page


@reads_tables
def distil(
    teacher: Annotated[Path, Argument(help="Any classifier's model folder.")],
    *,
    unlabelled: Annotated[list[Path], Option(metavar="FILE", help="Raw text: the more the better. May be repeated.")],
    out: OutModelOption,
    student: Annotated[Student, Option(help="fast is linear; compact is one small transformer.")] = "fast",
    dev: Annotated[Path | None, Option(metavar="FILE", help="Labelled rows to score both models on.")] = None,
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    drop_outdated: DropOutdatedOption = False,
    replace: ReplaceOption = False,
    layout: Layout,
) -> None:
    """Train a small, quick model to predict what a large one does."""
    from khichdi.data.merging import raw_rows
    from khichdi.data.sources import layout_for, sources_of
    from khichdi.evaluation.systems import scorecards
    from khichdi.evaluation.verdict import judge_student
    from khichdi.fit.distillation import distil
    from khichdi.fit.succession import Succession
    from khichdi.reports.report import Report
    from khichdi.reports.sections import Terminal, report_card
    from khichdi.storage.folder import REPORT

    if teacher.resolve() == out.resolve():
        raise InputError("--out would replace the teacher: give another folder")
    require("matplotlib")
    classifier, first, texts, scored = open_on(device, teacher), unlabelled[0], [], None
    succession = Succession(out, replace, drop_outdated)
    succession.check(classifier.tasks)
    for file in unlabelled:
        rows = raw_rows(
            sources_of([file], "train", layout_for(layout, first, file), text), classifier.origin.text_column
        )
        texts += rows.texts
        note(*rows.notes)
    if dev:
        scored = read_labelled(
            [dev], "dev", layout_for(layout, first, dev), by_number(text), label, renames, classifier
        )
    barred = set(scored.texts if scored else [])
    texts = [each for each in texts if each not in barred]
    taught, agreement, count = distil(classifier, texts, student, seed=seed, device=device)

    plain = classifier.without_thresholds(range(len(classifier.heads)))  # as the student is

    def show(page: "Page") -> None:
        page.verdict(judge_student(min(agreement), *cards), "the student")
        page.paragraph(f"The student ({student}) learned the teacher's answers on {count:,} texts, with seed {seed}.")
        if classifier.thresholds:
            page.warning("The teacher's threshold does not carry over: set the student's with `khichdi threshold`")
        shares = ([head.name, f"{share:.3f}"] for head, share in zip(classifier.heads, agreement, strict=True))
        page.table(["task", "agreement with the teacher on held-out texts"], shares)
        if scored:
            scores = (
                [pair[0].task, name.replace("_f", " F"), *(f"{card.confusion.means()[name]:.4f}" for card in pair)]
                for pair in zip(*cards, strict=True)
                for name in ("macro_f1", "weighted_f1")
            )
            page.table(["task", "on the dev rows", "teacher", "student"], scores)

    with saved_with_report(taught, succession):
        cards = [scorecards(model, scored, "dev") if scored else [] for model in (plain, taught)]
        report = Report("Distillation report", f"Model: {out}, as it was distilled from {teacher}.")
        show(report)
        for card in cards[1]:
            report_card(report, card)
        report.save(out / REPORT)
    show(Terminal())
    print(f"\nThe student and {REPORT} are in {out}")
