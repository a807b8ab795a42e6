"""What the commands that score a model on labelled rows share."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.runtime.console import note
from khichdi.settings import Layout, TableStyle

if TYPE_CHECKING:
    from khichdi.data.examples import Examples
    from khichdi.data.public.parts import Part
    from khichdi.model.model import Model
    from khichdi.reports.results import Result

File = Annotated[Path, Argument(help="A table of texts and labels, a public set's name, or a TOML file of sources.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
TablesOption = Annotated[TableStyle, Option(help="How to print the tables.")]
ReportOption = Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")]
Most = Annotated[int, Option(min=0, metavar="N", help="How many example rows each list shows.")]


def read_labelled(
    files: Sequence[Path],
    part: "Part",
    layout: Layout,
    *,
    text: str | None,
    labels: list[str] | None,
    renames: list[str] | None,
    classifier: "Model",
) -> "Examples":
    from khichdi.data.labels.spelling import LabelMap
    from khichdi.data.merging import scoring_rows
    from khichdi.data.sources import sources_of

    sources = sources_of(files, part, layout, text=text, labels=labels or [], label_map=LabelMap.parse(renames))
    examples = scoring_rows(sources, classifier.tasks, classifier.origin.text_column)
    note(*examples.notes)
    return examples


def publish(
    result: "Result", rows: "Examples", file: Path, *, as_json: bool, report: Path | None, tables: TableStyle = "text"
) -> None:
    from khichdi.reports.document import print_as
    from khichdi.reports.report import Report

    if report:
        sources = ", ".join(dict.fromkeys(rows.sources)) or file.name
        page = Report(f"{type(result).__name__} on {sources}", result.about)
        for warning in rows.notes:
            page.warning(warning)
        result.report(page)
        page.save(report)
    if as_json:
        print(json.dumps(result.as_json(), indent=1))
    else:
        print_as(tables, result.show)
    if report:
        note(f"\nWrote {report}")
    else:
        note(*result.hints)
