"""`khichdi distil`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.files import LabelOption, TextOption, by_number, reads_tables
from khichdi.cli.running import DeviceOption, OutModelOption, SeedOption
from khichdi.errors import InputError
from khichdi.options import Student

if TYPE_CHECKING:
    from khichdi.data.tables import Layout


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
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Teach a small, quick model to answer as a large one does."""
    from khichdi.cli.scoring import read_labelled, scorecards
    from khichdi.console import note
    from khichdi.data.examples import read_texts
    from khichdi.estimators.distilling import Lesson
    from khichdi.estimators.folder import REPORT, check_can_write
    from khichdi.estimators.loading import load_blend
    from khichdi.evaluation.report import Report
    from khichdi.evaluation.sections import Terminal, report_card

    if teacher.resolve() == out.resolve():
        raise InputError("--out would replace the teacher: give another folder")
    check_can_write(out)
    blend, first, texts = load_blend(teacher).to(device), unlabelled[0], []
    for file in unlabelled:
        rows = read_texts(file, layout.for_other(first, file), blend.text_column, text)
        texts += rows.texts
        for each in rows.notes:
            note(each)
    scored = read_labelled(dev, layout.for_other(first, dev), by_number(text), label, blend) if dev else None
    barred = set(scored.texts if scored else [])
    out.mkdir(parents=True, exist_ok=True)  # a place that cannot be made must not cost a training
    lesson = Lesson(teacher=blend, texts=[each for each in texts if each not in barred], seed=seed, device=device)
    taught, agreement = lesson.teach(student)
    taught.save(out)

    plain = blend.without_thresholds(range(len(blend.tasks)))  # as the student is
    report = Report("Distillation report")
    cards = [scorecards(model, scored, "dev") if scored else [] for model in (plain, taught)]
    for page in (report, Terminal()):
        page.paragraph(f"A {student} student, taught on {len(lesson.texts):,} texts with seed {seed}.")
        if any(output.threshold for output in blend.outputs):
            page.warning("The teacher's threshold does not carry over: set the student's with `khichdi threshold`")
        shares = ([task.name, f"{share:.3f}"] for task, share in zip(blend.tasks, agreement, strict=True))
        page.table(["task", "agreement with the teacher on held-out texts"], shares)
        if scored:
            scores = (
                [pair[0].task, name.replace("_f", " F"), *(f"{card.confusion.means()[name]:.4f}" for card in pair)]
                for pair in zip(*cards, strict=True)
                for name in ("macro_f1", "weighted_f1")
            )
            page.table(["task", "on the dev rows", "teacher", "student"], scores)
    for card in cards[1]:
        report_card(report, card)
    report.save(out / REPORT)
    print(f"\nThe student and {REPORT} are in {out}")
