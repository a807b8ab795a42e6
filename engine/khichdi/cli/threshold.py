"""`khichdi threshold`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from khichdi.cli.common.changing import Change, ChangedModelOption, changing
from khichdi.cli.common.destinations import check_report
from khichdi.cli.common.naming import name_model
from khichdi.cli.common.running import DeviceOption, ModelArgument, ReplaceOption, moved_to
from khichdi.cli.common.scoring import read_labelled
from khichdi.cli.common.tables import LabelOption, MapOption, TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import REVIEW_SHARE, Layout

if TYPE_CHECKING:
    from khichdi.fit.thresholds import ThresholdResult
    from khichdi.reports.sections import Page
    from khichdi.reports.threshold import ThresholdChange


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
    replace: ReplaceOption = False,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Give a class a wanted precision or recall. The threshold is saved with the model."""
    from khichdi.data.classes import find_class, find_heads
    from khichdi.evaluation.systems import scorecards
    from khichdi.fit.thresholds import Target, held_out_rows, set_threshold
    from khichdi.reports.report import Report, amend_report
    from khichdi.reports.sections import Terminal, report_card
    from khichdi.reports.threshold import ThresholdChange
    from khichdi.tables import spell

    if report:
        check_report(report, file)
        if out and out.resolve() == report.resolve():
            raise InputError(f"two outputs would both be written to {out}: give one of them another name")
    if out and out.suffix.lower() in (".html", ".htm") and not out.is_dir():
        raise InputError(f"--out takes a folder for the changed model: for a report, give --report {out}")
    place = context.with_resource(changing(model, out, replace=replace))
    classifier = moved_to(device, place.model)
    if remove:
        if any(each is not None for each in (file, wanted_class, precision, recall, report)):
            raise InputError("--remove takes only the model, and perhaps --task")
        _remove(place, find_heads(classifier.tasks, task))
        return
    if not file or wanted_class is None:
        raise InputError("give --class, and a file of labelled rows that the model was not trained on")
    at, number = find_class(classifier.tasks, task, wanted_class)
    head, earlier = classifier.heads[at], classifier.thresholds.get(at)
    target = Target.of(precision, recall, review_share)
    labelled = read_labelled([file], "dev", layout, text, label, renames, classifier)
    examples = held_out_rows(classifier, labelled, at)
    if left_out := labelled.counts(at).sum() - len(examples.texts):
        note(f"Rows that training had too are left out: {left_out:,}")
    # The report calls the rows held-out only if the model remembers enough to tell.
    source = "held-out" if classifier.origin.rows else "labelled"
    models = {"no threshold": classifier.without_thresholds([at])} if earlier else {}
    models["before"] = classifier
    classifier, choice = set_threshold(classifier, examples, at, number, target)
    models["after"] = classifier
    cards = {
        title: next(card for card in scorecards(each, examples, source) if card.task == head.task)
        for title, each in models.items()
    }
    place.save(classifier)
    if earlier and earlier.label != number:
        note(f"A task has one threshold, so this replaces that for {head.labels[earlier.label]}")

    promise = f"{target.measure} is at least {target.wanted:g}"
    change = ThresholdChange(spell(head.labels[number]), promise, choice.warning, cards)
    title = f"{head.task}: the threshold for {change.label}, from {file.name}"
    show = partial(_show, change=change, choice=choice, is_checked=bool(classifier.origin.rows))
    amendment = Report(title)
    show(amendment)
    amend_report(place.folder, f"threshold {head.name}", amendment)
    if report:
        page = Report(title, name_model(place.folder, classifier))
        show(page)
        report_card(page, cards["after"])
        page.save(report)
    terminal = Terminal()  # last, as `| head` may end the command here
    terminal.heading(title)
    show(terminal)
    note(f"\nSaved in {place.folder}" + (f". Wrote {report}" if report else ". For a plot, add --report FILE.html"))


def _remove(place: Change, tasks: list[int]) -> None:
    from khichdi.reports.report import amend_report

    names = [place.model.heads[at].name for at in tasks if at in place.model.thresholds]
    if names or not place.is_in_place:
        place.save(place.model.without_thresholds(tasks))
    for name in names:
        amend_report(place.folder, f"threshold {name}", None)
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
