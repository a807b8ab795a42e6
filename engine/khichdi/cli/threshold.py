"""`khichdi threshold`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from khichdi.cli.common.running import ChangedModelOption, DeviceOption, ModelArgument, open_on, place_for_change
from khichdi.cli.common.scoring import read_labelled
from khichdi.cli.common.tables import LabelOption, MapOption, TextOption, reads_tables
from khichdi.console import note
from khichdi.errors import InputError
from khichdi.settings import REVIEW_SHARE, Layout
from khichdi.storage.files import check_report

if TYPE_CHECKING:
    from khichdi.evaluation.reports.sections import Page
    from khichdi.fit.thresholds import Target, ThresholdResult
    from khichdi.model.model import Model


@reads_tables
def threshold(
    context: Context,
    model: ModelArgument,
    file: Annotated[Path | None, Argument(help="Labelled rows that the model was not trained on.")] = None,
    *,
    wanted_class: Annotated[str | None, Option("--class", metavar="LABEL", help="The class to set it for.")] = None,
    precision: Annotated[float | None, Option(metavar="X", help="The precision that the class must have.")] = None,
    recall: Annotated[float | None, Option(metavar="X", help="Or the recall that it must have.")] = None,
    review_share: Annotated[float, Option(metavar="X", help="The share of rows to mark as doubtful.")] = REVIEW_SHARE,
    task: Annotated[str | None, Option(metavar="NAME", help="If several tasks have that class.")] = None,
    remove: Annotated[bool, Option("--remove", help="Take away every threshold, or that of --task.")] = False,
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")] = None,
    out: ChangedModelOption = None,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Give a class a wanted precision or recall. The threshold is saved with the model."""
    from khichdi.evaluation.reports import sections
    from khichdi.evaluation.scorecard import Scorecard
    from khichdi.fit.thresholds import Target, find_class, find_tasks, set_threshold
    from khichdi.storage.folder import updating

    if out and not report and out.suffix.lower() in (".html", ".htm"):  # --out is also a name for --report
        report, out = out, None
    place = place_for_change(model, out)
    if report:
        check_report(report, file)
    context.with_resource(updating(place))
    classifier = open_on(device, model)
    if remove:
        if any(each is not None for each in (file, wanted_class, precision, recall, report)):
            raise InputError("--remove takes only the model, and perhaps --task")
        _remove(classifier, find_tasks(classifier.tasks, task), model, place)
        return
    if not file or wanted_class is None:
        raise InputError("give --class, and a file of labelled rows that the model was not trained on")
    at, number = find_class(classifier.tasks, task, wanted_class)
    earlier = classifier.outputs[at].threshold
    target = Target.of(precision, recall, review_share)
    examples = read_labelled([file], "dev", layout, text, label, renames, classifier)
    choice = set_threshold(classifier, examples, at, number, target)
    classifier.save(place, keep_report=place == model)
    if earlier and earlier.label != number:
        note(f"A task has one threshold, so this replaces that for {classifier.tasks[at].labels[earlier.label]}")
    title = f"{classifier.tasks[at].group}: the threshold for {classifier.tasks[at].labels[number]}"
    _show(sections.Terminal(), title, target, choice)
    if report:
        from khichdi.evaluation.reports.report import Report

        page = Report(f"A threshold from {file.name}")
        _show(page, title, target, choice)
        card = Scorecard.of(examples, at, *classifier.predict(examples.texts)[at], source="held-out")
        sections.report_card(page, card)
        page.save(report)
    note(f"\nSaved in {place}" + (f". Wrote {report}" if report else ". For a plot, add --report FILE.html"))


def _remove(classifier: "Model", tasks: list[int], model: Path, place: Path) -> None:
    names = [classifier.tasks[at].name for at in tasks if classifier.outputs[at].threshold]
    if names or place != model:
        classifier.without_thresholds(tasks).save(place, keep_report=place == model)
    print(f"Removed the threshold of {' and '.join(names)}" if names else "There is no threshold to remove")


def _show(page: "Page", title: str, target: "Target", choice: "ThresholdResult") -> None:
    page.heading(title)
    if choice.warning:
        page.warning(choice.warning)
    figures = (f"{each:.3f}" for each in (choice.threshold, choice.precision, choice.recall))
    band = "{:.3f} to {:.3f}".format(*choice.band) if choice.doubtful else "none"
    header = ["threshold", "precision", "recall", "doubtful", "share to review"]
    page.table(header, [[*figures, band, f"{choice.doubtful:.1%}"]])
    if not choice.warning:
        page.paragraph(
            f"On new rows like these, {target.measure} is at least {target.wanted:g}, with 95% confidence. "
            "That holds only if training never saw these rows."
        )
