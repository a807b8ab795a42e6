"""`khichdi evaluate` and `khichdi audit`"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.files import LabelOption, TextOption, by_number, reads_tables
from khichdi.cli.running import DeviceOption, ModelArgument
from khichdi.errors import InputError

if TYPE_CHECKING:
    from khichdi.data.examples import Examples
    from khichdi.data.tables import Layout
    from khichdi.estimators.blend import Blend
    from khichdi.evaluation.scorecard import Scorecard

File = Annotated[Path, Argument(help="A table of texts and their labels.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
ReportOption = Annotated[Path | None, Option("--report", "--out", metavar="FILE", help="Also write an HTML report.")]
Most = Annotated[int, Option(min=0, metavar="N", help="The length of each list of rows.")]


@reads_tables
def evaluate(
    model: ModelArgument,
    file: File,
    *,
    text: TextOption = None,
    label: LabelOption = None,
    as_json: AsJson = False,
    report: ReportOption = None,
    most: Most = 25,
    robustness: Annotated[bool, Option("--robustness", help="Score the texts again under each disguise.")] = False,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Score a model on labelled rows. The report adds its most confident mistakes."""
    from khichdi.data.files import check_report, name_of
    from khichdi.estimators.loading import load_blend
    from khichdi.evaluation.disguises import DISGUISES, disguised

    if report:
        check_report(report, file)
    blend = load_blend(model).to(device)
    examples = read_labelled(file, layout, text, label, blend)
    cards = scorecards(blend, examples, "labelled")
    if not cards:
        raise InputError(f"{name_of(file)} has no labelled row")
    for name in DISGUISES if robustness else []:
        again = scorecards(blend, replace(examples, texts=disguised(examples.texts, name)), name)
        for card, other in zip(cards, again, strict=True):
            card.disguised[name] = other.confusion.macro_f1
    publish_cards(cards, examples, file, as_json=as_json, report=report, most=most)


def read_labelled(
    file: Path, layout: "Layout", text: str | None, labels: list[str] | None, blend: "Blend"
) -> "Examples":
    from khichdi.console import note
    from khichdi.data.examples import read_like

    examples = read_like(file, layout, text, labels or [], tasks=blend.tasks, text_column=blend.text_column)
    for each in examples.notes:
        note(each)
    return examples


def scorecards(blend: "Blend", examples: "Examples", source: str) -> list["Scorecard"]:
    """For the tasks that these rows have labels for."""
    from khichdi.evaluation.scorecard import Scorecard

    answers = enumerate(blend.answer(examples.texts))
    return [Scorecard.of(examples, at, *each, source=source) for at, each in answers if examples.counts(at).any()]


def publish_cards(
    cards: Sequence["Scorecard"], examples: "Examples", file: Path, *, as_json: bool, report: Path | None, most: int
) -> None:
    from khichdi.console import note
    from khichdi.evaluation import sections

    if report:
        from khichdi.evaluation.report import Report

        page = Report(f"Evaluation on {file.name}")
        for each in examples.notes:
            page.warning(each)
        for card in cards:
            sections.report_card(page, card)
            page.heading("The most confident mistakes", 3)
            sections.show_mistakes(page, card.mistakes(most))
        page.save(report)
    if as_json:
        print(
            json.dumps({"rows": len(examples.texts), "tasks": {card.task: card.as_json() for card in cards}}, indent=1)
        )
    else:
        for card in cards:
            sections.show_summary(sections.Terminal(), card)
            sections.show_classes(sections.Terminal(), card.labels, card.confusion)
    note(f"\nWrote {report}" if report else "\nTo see the most confident mistakes, add --report FILE.html")


@reads_tables
def audit(
    file: File,
    *,
    test: Annotated[Path | None, Option(metavar="FILE", help="Look for its texts among the training rows.")] = None,
    text: TextOption = None,
    label: LabelOption = None,
    as_json: AsJson = False,
    report: ReportOption = None,
    most: Most = 10,
    layout: "Layout",
) -> None:
    """Find duplicates and likely wrong labels, and describe a file."""
    from khichdi.console import note
    from khichdi.data.examples import read_examples, read_texts
    from khichdi.data.files import check_report
    from khichdi.estimators.fitting import Trainer
    from khichdi.evaluation.audit import audit, show_audit
    from khichdi.evaluation.sections import Terminal

    if report:
        check_report(report, file, test)
    examples = read_examples(file, layout, text, label or [])
    test_rows = read_texts(test, layout.for_other(file, test), examples.text_column, by_number(text)) if test else None
    for each in examples.notes + (test_rows.notes if test_rows else []):
        note(each)
    try:
        scorecards = Trainer(examples=examples, metric="accuracy").train("fast", {}).scorecards
    except InputError as error:
        note(f"Not looking for wrong labels, as {error}")
        scorecards = []
    findings = audit(examples, test_rows, scorecards, most)
    if report:
        from khichdi.evaluation.report import Report

        page = Report(f"Audit of {file.name}")
        show_audit(page, findings)
        page.save(report)
        note(f"Wrote {report}")
    if as_json:
        print(json.dumps(findings, indent=1))
    else:
        show_audit(Terminal(), findings)
