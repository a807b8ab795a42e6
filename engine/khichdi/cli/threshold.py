"""`khichdi threshold`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.common.destinations import check_report
from khichdi.cli.common.running import ChangedModelOption, DeviceOption, ModelArgument, ReplaceOption, moved_to
from khichdi.cli.common.scoring import ReportOption, read_labelled
from khichdi.cli.common.tables import LabelOption, MapOption, TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import REVIEW_SHARE, Layout

if TYPE_CHECKING:
    from khichdi.fit.model_edits import ModelEdit


@reads_tables
def threshold(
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
    report: ReportOption = None,
    out: ChangedModelOption = None,
    replace: ReplaceOption = False,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Give a class a wanted precision or recall. The threshold is saved with the model."""
    from khichdi.data.classes import find_class
    from khichdi.fit.model_edits import editing_model
    from khichdi.fit.threshold_changes import change_threshold
    from khichdi.fit.thresholds import Target
    from khichdi.reports.naming import name_model
    from khichdi.reports.report import Report
    from khichdi.reports.sections import Terminal, report_card
    from khichdi.reports.threshold import report_threshold

    _check_outputs(report=report, out=out, file=file)
    if remove:
        if any(given is not None for given in (file, wanted_class, precision, recall, report)):
            raise InputError("--remove takes only the model, and perhaps --task")
        with editing_model(model, out=out, replace=replace) as edit:
            _remove_thresholds(edit, task)
        return
    if not file or wanted_class is None:
        raise InputError("give --class, and a file of labelled rows that the model was not trained on")
    target = Target.of(precision, recall, review_share)

    with editing_model(model, out=out, replace=replace) as edit:
        classifier = moved_to(device, edit.model)
        head_at, label_at = find_class(classifier.tasks, task, wanted_class)
        head = classifier.heads[head_at]
        rows = read_labelled([file], "dev", layout, text=text, labels=label, renames=renames, classifier=classifier)
        changed, change = change_threshold(classifier, rows, head=head_at, label=label_at, target=target)
        edit.save(changed)
        earlier = classifier.thresholds.get(head_at)
        if earlier and earlier.label != label_at:
            note(f"A task has one threshold, so this replaces that for {head.labels[earlier.label]}")
        title = f"{head.task}: the threshold for {change.label}, from {file.name}"
        amendment = Report(title)
        change.show(amendment)
        report_threshold(edit.folder, head.name, amendment)

    if report:
        page = Report(title, about=name_model(edit.folder, changed))
        change.show(page)
        report_card(page, change.cards["after"])
        page.save(report)
    terminal = Terminal()  # last, as `| head` may end the command here
    terminal.heading(title)
    change.show(terminal)
    about_report = f"Wrote {report}" if report else "For a plot, add --report FILE.html"
    note(f"\nSaved in {edit.folder}. {about_report}")


def _check_outputs(*, report: Path | None, out: Path | None, file: Path | None) -> None:
    if report:
        check_report(report, file)
    if report and out and out.resolve() == report.resolve():
        raise InputError(f"two outputs would both be written to {out}: give one of them another name")
    if out and out.suffix.lower() in (".html", ".htm") and not out.is_dir():
        raise InputError(f"--out takes a folder for the changed model: for a report, give --report {out}")


def _remove_thresholds(edit: "ModelEdit", task: str | None) -> None:
    from khichdi.data.classes import find_heads
    from khichdi.reports.threshold import report_threshold

    heads = find_heads(edit.model.tasks, task)
    names = [edit.model.heads[head].name for head in heads if head in edit.model.thresholds]
    if names or not edit.is_in_place:
        edit.save(edit.model.without_thresholds(heads))
    for name in names:
        report_threshold(edit.folder, name, amendment=None)
    print(f"Removed the threshold of {' and '.join(names)}" if names else "There is no threshold to remove")
