"""`khichdi threshold`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from khichdi.cli.common.destinations import check_report
from khichdi.cli.common.naming import name_model
from khichdi.cli.common.running import ChangedModelOption, DeviceOption, ModelArgument, open_on, place_for_change
from khichdi.cli.common.scoring import read_labelled
from khichdi.cli.common.tables import LabelOption, MapOption, TextOption, reads_tables
from khichdi.console import note
from khichdi.errors import InputError
from khichdi.settings import REVIEW_SHARE, Layout

if TYPE_CHECKING:
    from khichdi.evaluation.reports.sections import Page
    from khichdi.evaluation.reports.threshold import ThresholdChange
    from khichdi.fit.thresholds import ThresholdResult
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
    from khichdi.data.classes import find_class, find_tasks
    from khichdi.data.tables import spell
    from khichdi.evaluation.reports.report import Report, amend_report
    from khichdi.evaluation.reports.sections import Terminal, report_card
    from khichdi.evaluation.reports.threshold import ThresholdChange
    from khichdi.evaluation.systems import scorecards
    from khichdi.fit.thresholds import Target, set_threshold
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
    own, earlier = classifier.tasks[at], classifier.outputs[at].threshold
    target = Target.of(precision, recall, review_share)
    examples = read_labelled([file], "dev", layout, text, label, renames, classifier)
    # The report calls the rows held-out only if the model remembers enough to tell.
    source = "held-out" if classifier.trained_rows and not classifier.trained_share(examples.texts) else "labelled"
    models = {"no threshold": classifier.without_thresholds([at])} if earlier else {}
    models |= {"before": classifier.without_thresholds([]), "after": classifier}
    choice = set_threshold(classifier, examples, at, number, target)
    cards = {
        title: next(card for card in scorecards(each, examples, source) if card.task == own.group)
        for title, each in models.items()
    }
    classifier.save(place, keep_report=place == model)
    if earlier and earlier.label != number:
        note(f"A task has one threshold, so this replaces that for {own.labels[earlier.label]}")

    promise = f"{target.measure} is at least {target.wanted:g}"
    change = ThresholdChange(spell(own.labels[number]), promise, choice.warning, cards)
    title = f"{own.group}: the threshold for {change.label}, from {file.name}"
    terminal, amendment, page = Terminal(), Report(title), Report(title, name_model(place, classifier))
    terminal.heading(title)
    for each in (terminal, amendment, page):
        _show(each, change, choice, is_checked=bool(classifier.trained_rows))
    amend_report(place, f"threshold {own.name}", amendment)
    if report:
        report_card(page, cards["after"])
        page.save(report)
    note(f"\nSaved in {place}" + (f". Wrote {report}" if report else ". For a plot, add --report FILE.html"))


def _remove(classifier: "Model", tasks: list[int], model: Path, place: Path) -> None:
    from khichdi.evaluation.reports.report import amend_report

    names = [classifier.tasks[at].name for at in tasks if classifier.outputs[at].threshold]
    if names or place != model:
        classifier.without_thresholds(tasks).save(place, keep_report=place == model)
    for name in names:
        amend_report(place, f"threshold {name}", None)
    print(f"Removed the threshold of {' and '.join(names)}" if names else "There is no threshold to remove")


def _show(page: "Page", change: "ThresholdChange", choice: "ThresholdResult", *, is_checked: bool) -> None:
    page.verdict(change.verdict(), "the threshold")
    if not is_checked:
        page.paragraph("This model does not remember its training rows: that holds only if it never saw these.")
    change.show_scores(page)
    band = "{:.3f} to {:.3f}".format(*choice.band) if choice.doubtful else "none"
    page.table(
        ["threshold", "doubtful", "share to review"], [[f"{choice.threshold:.3f}", band, f"{choice.doubtful:.1%}"]]
    )
