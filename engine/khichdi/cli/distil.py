"""`khichdi distil`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common.options import (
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
from khichdi.settings import Layout, Student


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
    from khichdi.fit.distillation import distil
    from khichdi.fit.succession import Succession
    from khichdi.reports.distillation import DistillationResult
    from khichdi.reports.sections import Terminal
    from khichdi.storage.folder import REPORT

    if teacher.resolve() == out.resolve():
        raise InputError("--out would replace the teacher: give another folder")
    classifier = open_on(device, teacher)
    succession = Succession(out, replace=replace, drop_outdated=drop_outdated)
    succession.check(classifier.tasks)

    texts = []
    for file in unlabelled:
        sources = sources_of([file], "train", layout_for(layout, unlabelled[0], file), text=text)
        rows = raw_rows(sources, classifier.origin.text_column)
        note(*rows.notes)
        texts += rows.texts
    dev_rows = None
    if dev:
        dev_layout = layout_for(layout, unlabelled[0], dev)
        dev_rows = read_labelled(
            [dev], "dev", dev_layout, text=by_number(text), labels=label, renames=renames, classifier=classifier
        )
        dev_texts = set(dev_rows.texts)
        texts = [comment for comment in texts if comment not in dev_texts]

    distilled = distil(classifier, texts, student, seed=seed, device=device)
    result = DistillationResult(
        teacher=classifier,
        student=distilled.student,
        kind=student,
        seed=seed,
        text_count=distilled.texts,
        agreement=distilled.agreement,
        dev=dev_rows,
    )
    with saved_with_report(distilled.student, succession):
        result.report(about=f"Model: {out}, as it was distilled from {teacher}.").save(out / REPORT)
    result.show(Terminal())
    print(f"\nThe student and {REPORT} are in {out}")
