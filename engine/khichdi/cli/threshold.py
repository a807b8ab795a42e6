"""`khichdi threshold`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.files import LabelOption, TextOption, reads_tables
from khichdi.cli.running import DeviceOption, ModelArgument
from khichdi.cli.scoring import ReportOption
from khichdi.errors import InputError
from khichdi.options import REVIEW_SHARE

if TYPE_CHECKING:
    from khichdi.data.tables import Layout
    from khichdi.estimators.blend import Blend
    from khichdi.estimators.thresholds import Aim, Choice
    from khichdi.evaluation.sections import Page


@reads_tables
def threshold(
    model: ModelArgument,
    file: Annotated[Path | None, Argument(help="Labelled rows that the model was not trained on.")] = None,
    *,
    wanted_class: Annotated[str | None, Option("--class", metavar="LABEL", help="The class to catch.")] = None,
    precision: Annotated[float | None, Option(metavar="X", help="The share of its answers that must be right.")] = None,
    recall: Annotated[float | None, Option(metavar="X", help="The share of its rows that must be caught.")] = None,
    review_share: Annotated[float, Option(metavar="X", help="The share of rows to mark as doubtful.")] = REVIEW_SHARE,
    task: Annotated[str | None, Option(metavar="NAME", help="If several tasks have that class.")] = None,
    remove: Annotated[bool, Option("--remove", help="Take away every threshold, or that of --task.")] = False,
    text: TextOption = None,
    label: LabelOption = None,
    report: ReportOption = None,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Give a class a wanted precision or recall. The threshold is saved with the model."""
    from khichdi.cli.scoring import read_labelled
    from khichdi.console import note
    from khichdi.data.files import check_report
    from khichdi.estimators.loading import load_blend
    from khichdi.estimators.thresholds import Aim, find_class, find_tasks, set_threshold
    from khichdi.evaluation import sections
    from khichdi.evaluation.scorecard import Scorecard

    if report:
        check_report(report, file)
    blend = load_blend(model).to(device)
    if remove:
        if any(each is not None for each in (file, wanted_class, precision, recall, report)):
            raise InputError("--remove takes only the model, and perhaps --task")
        _remove(blend, find_tasks(blend.tasks, task), model)
        return
    if not file or wanted_class is None:
        raise InputError("give --class, and a file of labelled rows that the model was not trained on")
    at, number = find_class(blend.tasks, task, wanted_class)
    earlier = blend.outputs[at].threshold
    aim, examples = Aim.of(precision, recall, review_share), read_labelled(file, layout, text, label, blend)
    choice = set_threshold(blend, examples, at, number, aim)
    blend.save(model, keep_report=True)
    if earlier and earlier.label != number:
        note(f"A task has one threshold, so this replaces that for {blend.tasks[at].labels[earlier.label]}")
    title = f"{blend.tasks[at].name}: the threshold for {blend.tasks[at].labels[number]}"
    _show(sections.Terminal(), title, aim, choice)
    if report:
        from khichdi.evaluation.report import Report

        page = Report(f"A threshold from {file.name}")
        _show(page, title, aim, choice)
        sections.report_card(page, Scorecard.of(examples, at, *blend.answer(examples.texts)[at], source="held-out"))
        page.save(report)
    note(f"\nSaved in {model}" + (f". Wrote {report}" if report else ". For a plot, add --report FILE.html"))


def _remove(blend: "Blend", tasks: list[int], folder: Path) -> None:
    names = [blend.tasks[at].name for at in tasks if blend.outputs[at].threshold]
    if names:
        blend.without_thresholds(tasks).save(folder, keep_report=True)
    print(f"Removed the threshold of {' and '.join(names)}" if names else "There is no threshold to remove")


def _show(page: "Page", title: str, aim: "Aim", choice: "Choice") -> None:
    page.heading(title)
    if choice.warning:
        page.warning(choice.warning)
    figures = (f"{each:.3f}" for each in (choice.threshold, choice.precision, choice.recall))
    band = "{:.3f} to {:.3f}".format(*choice.band) if choice.doubtful else "none"
    page.table(
        ["from probability", "precision", "recall", "doubtful", "share to review"],
        [[*figures, band, f"{choice.doubtful:.1%}"]],
    )
    if not choice.warning:
        page.paragraph(
            f"On new rows like these, {aim.measure} is at least {aim.wanted:g}, with 95% confidence. "
            "That holds only if training never saw these rows."
        )
