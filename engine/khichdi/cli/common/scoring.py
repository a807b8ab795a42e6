"""What the commands that score a model on labelled rows share."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.console import note
from khichdi.settings import Layout

if TYPE_CHECKING:
    from khichdi.data.examples import Examples
    from khichdi.data.public.parts import Part
    from khichdi.evaluation.set_scorecard import Card
    from khichdi.model.model import Model

File = Annotated[Path, Argument(help="A table of texts and labels, a public set's name, or a TOML file of sources.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
ReportOption = Annotated[Path | None, Option("--report", "--out", metavar="FILE", help="Also write an HTML report.")]
Most = Annotated[int, Option(min=0, metavar="N", help="How many example rows each list shows.")]


def read_labelled(
    files: Sequence[Path],
    part: "Part",
    layout: Layout,
    text: str | None,
    labels: list[str] | None,
    renames: list[str] | None,
    classifier: "Model",
) -> "Examples":
    from khichdi.data.labels import LabelMap
    from khichdi.data.merging import scoring_rows
    from khichdi.data.sources import sources_of

    sources = sources_of(files, part, layout, text, labels or [], LabelMap.parse(renames))
    examples = scoring_rows(sources, classifier.tasks, classifier.text_column)
    note(*examples.notes)
    return examples


def scorecards(classifier: "Model", examples: "Examples", source: str) -> list["Card"]:
    """For the tasks that these rows have labels for."""
    from khichdi.evaluation.scorecard import Scorecard
    from khichdi.evaluation.set_scorecard import grouped

    share = classifier.trained_share(examples.texts)
    cards = [
        Scorecard.of(examples, at, *each, source=source, trained_share=share) if examples.counts(at).any() else None
        for at, each in enumerate(classifier.predict(examples.texts))
    ]
    return grouped(classifier.tasks, cards)


def publish_cards(
    cards: Sequence["Card"],
    examples: "Examples",
    file: Path,
    *,
    about: str,
    as_json: bool,
    report: Path | None,
    most: int,
) -> None:
    from khichdi.evaluation.reports import sections

    if report:
        from khichdi.evaluation.reports.report import Report

        page = Report(f"Evaluation on {', '.join(dict.fromkeys(examples.sources)) or file.name}", about)
        for each in examples.notes:
            page.warning(each)
        for card in cards:
            sections.report_card(page, card)
            page.heading("The most confident mistakes", 3)
            mistakes = card.mistakes(len(card.targets))
            sections.show_mistakes(page, mistakes[:most], len(mistakes))
        page.save(report)
    if as_json:
        tasks = {card.task: card.as_json() for card in cards}
        print(json.dumps({"about": about, "rows": len(examples.texts), "tasks": tasks}, indent=1))
    else:
        sections.Terminal().paragraph(about)
        for card in cards:
            sections.show_summary(sections.Terminal(), card)
            sections.show_classes(sections.Terminal(), card.labels, card.confusion)
    note(f"\nWrote {report}" if report else "\nTo see the most confident mistakes, add --report FILE.html")
