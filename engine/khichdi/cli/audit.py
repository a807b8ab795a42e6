"""`khichdi audit`"""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from khichdi.cli.common.destinations import check_report
from khichdi.cli.common.scoring import AsJson, File, Most, ReportOption
from khichdi.cli.common.tables import (
    LabelOption,
    MapOption,
    MoreFiles,
    MultiLabelOption,
    TextOption,
    by_number,
    reads_tables,
)
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import Layout

if TYPE_CHECKING:
    from khichdi.data.examples import Examples
    from khichdi.data.labels.spelling import LabelMap


@reads_tables
def audit(
    file: File,
    more: MoreFiles = None,
    *,
    test: Annotated[Path | None, Option(metavar="FILE", help="Look for its texts among the training rows.")] = None,
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    multi_label: MultiLabelOption = None,
    tagger: Annotated[
        str | None, Option(metavar="MODEL", help="Count the rows of each main language: ready:languages.")
    ] = None,
    as_json: AsJson = False,
    report: ReportOption = None,
    most: Most = 10,
    layout: Layout,
) -> None:
    """Find duplicates and likely wrong labels, and describe the rows."""
    from khichdi.data.labels.spelling import LabelMap
    from khichdi.data.merging import training_rows
    from khichdi.data.sources import layout_for, sources_of
    from khichdi.evaluation.audit import audit
    from khichdi.fit.auditing import count_languages, cross_validated_cards
    from khichdi.model.folders import open_tagger
    from khichdi.reports.audit import show_audit
    from khichdi.reports.report import Report
    from khichdi.reports.sections import Terminal

    files = [file, *(more or [])]
    labels = label or []
    if report:
        check_report(report, *files, test)
    word_tagger = open_tagger(tagger) if tagger else None
    label_map = LabelMap.parse(renames)
    sources = sources_of(files, "train", layout, text=text, labels=labels, label_map=label_map)
    examples = training_rows(sources, several_tasks=len(labels) > 1, multi_label=multi_label)
    note(*examples.notes)
    test_rows = None
    test_files: list[str] = []
    if test:
        test_layout = layout_for(layout, file, test)
        test_rows, test_files = _read_test(test, test_layout, examples, text=text, labels=labels, label_map=label_map)
        note(*test_rows.notes)

    findings = audit(
        examples,
        test_rows,
        cross_validated_cards(examples),
        training_files=[source.name for source in sources],
        test_files=test_files,
        most=most,
    )
    if word_tagger:
        findings["languages"] = count_languages(word_tagger, examples.texts)

    if report:
        page = Report(f"Audit of {', '.join(path.name for path in files)}")
        show_audit(page, findings)
        page.save(report)
        note(f"Wrote {report}")
    if as_json:
        print(json.dumps(findings, indent=1))
    else:
        show_audit(Terminal(), findings)


def _read_test(
    file: Path,
    layout: Layout,
    training: "Examples",
    *,
    text: str | None,
    labels: Sequence[str],
    label_map: "LabelMap | None",
) -> tuple["Examples", list[str]]:
    """Its rows, with their labels if they have the training tasks, and the names of its sources."""
    from khichdi.data.merging import raw_rows, scoring_rows
    from khichdi.data.sources import sources_of

    sources = sources_of([file], "test", layout, text=by_number(text))
    rows = raw_rows(sources, training.text_column)
    with suppress(InputError):  # a test file needs no labels, and the report says when it found none
        numbered = list(filter(by_number, labels))
        with_labels = sources_of([file], "test", layout, text=by_number(text), labels=numbered, label_map=label_map)
        labelled = scoring_rows(with_labels, training.tasks, training.text_column)
        if labelled.texts == rows.texts:
            rows = labelled
    return rows, [source.name for source in sources]
