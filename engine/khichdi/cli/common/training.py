"""What the commands that train share: their options, reading their files, and saving the model with its report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from khichdi.cli.common.flags import flag_for
from khichdi.cli.common.saving import saved_with_report
from khichdi.cli.common.tables import by_number
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import Layout, Metric, Preset, Settings, TableStyle

if TYPE_CHECKING:
    from khichdi.data.examples import Examples
    from khichdi.fit.classifier import Fitted
    from khichdi.fit.data import TrainingData
    from khichdi.fit.succession import Succession
    from khichdi.model.model import Model
    from khichdi.reports.document import Section

TRAINING_FILE = (
    "Texts and labels: CSV, TSV, xlsx, JSON, JSON Lines, Parquet or fastText lines, "
    "a public set's name, or a TOML file of sources."
)
Dev = Annotated[Path | None, Option(metavar="FILE", help="Rows to calibrate and score on. Never trained on.")]
Unlabelled = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Raw text, for word vectors or self-training. May be repeated.")
]
WeightOption = Annotated[str | None, Option(metavar="COL", help="A column that says how much each row counts.")]
GroupOption = Annotated[
    str | None, Option(metavar="COL", help="A column whose rows no split may part. By default a thread or author.")
]
NoGroupOption = Annotated[bool, Option("--no-group", help="Let splits part the rows of a thread or an author.")]
PresetOption = Annotated[Preset, flag_for("preset")]
MetricOption = Annotated[Metric, flag_for("metric")]
EpochsOption = Annotated[int | None, flag_for("epochs")]
RateOption = Annotated[float | None, flag_for("rate")]
PenaltyOption = Annotated[float, flag_for("penalty")]
TaskWeightsOption = Annotated[str | None, flag_for("task_weights")]


class Notes(list[str]):
    """Shown at once, and kept for the report."""

    def add(self, *messages: str) -> None:
        new = [message for message in messages if message not in self]
        note(*new)
        self.extend(new)


def read_training_data(
    files: Sequence[Path],
    layout: Layout,
    *,
    text: str | None,
    label: Sequence[str] | None,
    renames: Sequence[str] | None,
    dev: Path | None,
    unlabelled: Sequence[Path] | None,
    source: "Model | None" = None,
    weight: str | None,
    multi_label: bool | None,
    group: str | None = None,
    find_groups: bool = True,
) -> tuple["TrainingData", Notes]:
    from khichdi.data.labels.spelling import LabelMap
    from khichdi.data.merging import in_labels_of, raw_rows, scoring_rows, training_rows
    from khichdi.data.sources import layout_for, sources_of
    from khichdi.fit.data import TrainingData, with_source_tasks

    if group and not find_groups:
        raise InputError("--group and --no-group contradict each other: give one")
    labels = label or []
    label_map = LabelMap.parse(renames)
    if files:
        first = files[0]
        sources = sources_of(
            files, "train", layout, text=text, labels=labels, label_map=label_map, weight=weight, group=group
        )
        examples = training_rows(
            in_labels_of(source.tasks, sources) if source else sources,
            several_tasks=len(labels) > 1,
            multi_label=multi_label,
            find_groups=find_groups,
            kinds_of_harm=_kinds_of_harm(source),
        )
        group = group or next(iter(examples.grouped_by), None)
    elif weight or multi_label or group:
        flag = "--weight" if weight else "--group" if group else "--multi-label"
        raise InputError(f"{flag} is for a file of texts and labels: give one")
    else:  # the first raw file takes their place, and the options describe it
        first, *unlabelled = unlabelled or []
        text_column = source.origin.text_column if source else "text"
        examples = raw_rows(sources_of([first], "train", layout, text), text_column)
    examples = with_source_tasks(examples, source)
    column = examples.text_column
    dev_rows = None
    if dev:
        dev_layout = layout_for(layout, first, dev)
        numbered = list(filter(by_number, labels))
        dev_sources = sources_of([dev], "dev", dev_layout, text=by_number(text), labels=numbered, label_map=label_map)
        dev_rows = scoring_rows(dev_sources, examples.tasks, column, [group] if group else [])
        dev_rows = replace(dev_rows, groups=dev_rows.columns.get(group or "", ()))
    raw = [raw_rows(sources_of([path], "train", layout_for(layout, first, path)), column) for path in unlabelled or []]
    notes = Notes()
    for rows in filter(None, [examples, dev_rows, *raw]):
        notes.add(*rows.notes)
    data = TrainingData(examples, dev_rows, [raw_text for rows in raw for raw_text in rows.texts], source=source)
    if source:
        from khichdi.fit.transfer.continued_tasks import with_continued_names

        data = with_continued_names(data, source)
    return data, notes


def _kinds_of_harm(source: "Model | None") -> str | None:
    """The task whose labels imply abuse, as `ready:moderation` has one."""
    if source and source.implication:
        return source.heads[source.implication.causes[0]].task
    return None


def read_test_rows(
    path: Path,
    layout: Layout,
    *,
    text: str | None,
    label: Sequence[str] | None,
    renames: Sequence[str] | None,
    data: "TrainingData",
) -> "Examples":
    """`text`, `label` and `renames` are as they were given for the training file."""
    from khichdi.data.labels.spelling import LabelMap
    from khichdi.data.merging import scoring_rows
    from khichdi.data.sources import sources_of

    # A task has its column's name, unless a starting model has given it another.
    labels = [column for column in label or [] if data.source or by_number(column)]
    sources = sources_of([path], "test", layout, by_number(text), labels, LabelMap.parse(renames))
    return scoring_rows(sources, data.examples.tasks, data.examples.text_column)


def save_with_report(
    fitted: "Fitted",
    settings: Settings,
    notes: Notes,
    succession: "Succession",
    *,
    tables: TableStyle = "text",
    sections: Sequence["Section"] = (),
) -> None:
    """`sections` follow the scores. All are printed last, as `| head` may end the command there."""
    from khichdi.reports.document import print_as
    from khichdi.reports.sections import Terminal, show_summary, show_unscored
    from khichdi.reports.training import classifier_report, describe_training
    from khichdi.storage.folder import REPORT

    model, cards, history, data = fitted
    out = succession.folder
    with saved_with_report(model, succession):
        if cards and "anywhere" in model.origin.parameters:
            notes.add("These scores are of whole texts: `khichdi evaluate` also scores the windows of --anywhere")
        description = describe_training(model, settings, data.examples, raw_text_count=len(data.unlabelled))
        report = classifier_report(out, cards, description=description, warnings=notes, history=history)
        for section in sections:
            section(report)
        report.save(out / REPORT)
    for card in cards:
        print_as(tables, partial(show_summary, card=card))
    for section in sections:
        print_as(tables, section)
    if not cards:
        show_unscored([Terminal()])
    print(f"\nThe model and {REPORT} are in {out}")
