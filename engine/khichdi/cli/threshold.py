"""`khichdi threshold`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.common.destinations import check_report
from khichdi.cli.common.options import ChangedModelOption, DeviceOption, ModelArgument, ReplaceOption, moved_to
from khichdi.cli.common.scoring import ReportOption, read_labelled
from khichdi.cli.common.tables import LabelOption, MapOption, TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import REVIEW_SHARE, Layout

if TYPE_CHECKING:
    from khichdi.data.examples import Examples
    from khichdi.fit.model_edits import ModelEdit
    from khichdi.model.model import Model


@reads_tables
def threshold(
    model: ModelArgument,
    file: Annotated[
        Path | None, Argument(help="Labelled rows that the model was not trained on. For --share, any texts.")
    ] = None,
    *,
    wanted_class: Annotated[
        str | None, Option("--class", metavar="LABEL", help="The class. By default the harmful one.")
    ] = None,
    precision: Annotated[float | None, Option(metavar="X", help="The precision that the class must have.")] = None,
    recall: Annotated[float | None, Option(metavar="X", help="Or the recall that it must have.")] = None,
    share: Annotated[str | None, Option(metavar="X", help="Or the share of rows that it may get, as 2%.")] = None,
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
    """Give a class a wanted precision, recall or share of the rows. The threshold is saved with the model."""
    from khichdi.data.merging import raw_rows
    from khichdi.data.sources import sources_of
    from khichdi.fit.model_edits import editing_model
    from khichdi.fit.threshold_changes import change_threshold
    from khichdi.fit.thresholds import Target
    from khichdi.reports.naming import name_model
    from khichdi.reports.report import Report
    from khichdi.reports.sections import Terminal, report_card
    from khichdi.reports.threshold import report_threshold

    _check_outputs(report=report, out=out, file=file)
    if remove:
        if any(given is not None for given in (file, wanted_class, precision, recall, share, report)):
            raise InputError("--remove takes only the model, and perhaps --task")
        with editing_model(model, out=out, replace=replace) as edit:
            _remove_thresholds(edit, task)
        return
    if not file:
        raise InputError("give a file of labelled rows that the model was not trained on, or of texts for --share")
    if share is not None:
        if not 0 <= review_share <= 1:
            raise InputError(f"the share to review must be from 0 to 1, such as 0.05, not {review_share}")
        if any(given is not None for given in (precision, recall, report, label, renames)):
            raise InputError("--share reads no labels: leave out --precision, --recall, --report, --label and --map")
        sources = sources_of([file], "dev", layout, text)
        with editing_model(model, out=out, replace=replace) as edit:
            place = _chosen_class(edit.model, task, wanted_class)
            rows = raw_rows(sources, edit.model.origin.text_column)
            note(*rows.notes)
            _set_share(edit, moved_to(device, edit.model), rows, *place, share=share, review=review_share)
        return
    target = Target.of(precision, recall, review_share)

    with editing_model(model, out=out, replace=replace) as edit:
        classifier = moved_to(device, edit.model)
        head_at, label_at = _chosen_class(classifier, task, wanted_class)
        head = classifier.heads[head_at]
        rows = read_labelled([file], "dev", layout, text=text, labels=label, renames=renames, classifier=classifier)
        changed, change = change_threshold(classifier, rows, head=head_at, label=label_at, target=target)
        edit.save(changed)
        _note_replaced(classifier, head_at, label_at)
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


def _chosen_class(model: "Model", task: str | None, wanted_class: str | None) -> tuple[int, int]:
    """The head's number and the class's."""
    from khichdi.data.classes import find_class, find_heads
    from khichdi.model.harm import harm_of

    if wanted_class is not None:
        return find_class(model.tasks, task, wanted_class)
    harm = harm_of(model)
    if not harm or len(harm.classes) > 1 or harm.head not in find_heads(model.tasks, task):
        raise InputError("give --class, the class that the threshold is for")
    return harm.head, harm.classes[0]


def _set_share(
    edit: "ModelEdit", model: "Model", rows: "Examples", head: int, label: int, *, share: str, review: float
) -> None:
    from khichdi.fit.thresholds import set_share
    from khichdi.reports.report import Report
    from khichdi.reports.threshold import report_threshold

    changed, flagged = set_share(model, rows, head, label, share=_share_in(share), review=review)
    edit.save(changed)
    _note_replaced(model, head, label)
    name = model.heads[head].labels[label]
    finding = (
        f"From a probability of {changed.thresholds[head].least:.3f}, {flagged:.2%} of rows like these are {name!r}. "
        "Only labels can tell how many of those are right."
    )
    amendment = Report(f"{model.heads[head].task}: the threshold for {name}, from {len(rows.texts):,} unlabelled rows")
    amendment.paragraph(finding)
    report_threshold(edit.folder, model.heads[head].name, amendment)
    print(finding)
    note(f"Saved in {edit.folder}")


def _share_in(given: str) -> float:
    from khichdi.data.weights import number_in

    share = number_in(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    if not 0 < share < 1:
        raise InputError(f"--share takes a share above 0 and below 1, such as 0.02 or 2%, not {given!r}")
    return share


def _note_replaced(model: "Model", head: int, label: int) -> None:
    earlier = model.thresholds.get(head)
    if earlier and earlier.label != label:
        note(f"A task has one threshold, so this replaces that for {model.heads[head].labels[earlier.label]}")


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
