"""`khichdi audit`"""

import json
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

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
from khichdi.settings import Layout, Settings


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
    from khichdi.data.merging import raw_rows, scoring_rows, training_rows
    from khichdi.data.sources import layout_for, sources_of
    from khichdi.evaluation.audit import audit
    from khichdi.fit.classifier import fit_classifier
    from khichdi.fit.data import TrainingData
    from khichdi.fit.run import Run
    from khichdi.model.folders import open_tagger
    from khichdi.reports.audit import show_audit
    from khichdi.reports.sections import Terminal
    from khichdi.tables import spell

    files, labels, test_rows = [file, *(more or [])], label or [], None
    if report:
        check_report(report, *files, test)
    opened = open_tagger(tagger) if tagger else None
    sources = sources_of(files, "train", layout, text, labels, LabelMap.parse(renames))
    examples = training_rows(sources, several_tasks=len(labels) > 1, multi_label=multi_label)
    test_files = []
    if test:
        describe = partial(sources_of, [test], "test", layout_for(layout, file, test), by_number(text))
        test_sources = describe()
        test_files = [source.name for source in test_sources]
        test_rows = raw_rows(test_sources, examples.text_column)
        with suppress(InputError):  # a test file needs no labels, and the report says when it found none
            own = describe(list(filter(by_number, labels)), LabelMap.parse(renames))
            if (labelled := scoring_rows(own, examples.tasks, examples.text_column)).texts == test_rows.texts:
                test_rows = labelled
    note(*examples.notes, *(test_rows.notes if test_rows else []))
    try:
        scorecards = fit_classifier(
            TrainingData(examples), Settings(preset="fast", metric="accuracy"), Run(warn=lambda _: None)
        ).scorecards
    except InputError as error:
        note(f"Not looking for wrong labels, as {error}")
        scorecards = []
    training_files = [source.name for source in sources]
    findings = audit(examples, test_rows, scorecards, training_files=training_files, test_files=test_files, most=most)
    if opened:
        findings["languages"] = dict(Counter(map(spell, opened.main_languages(examples.texts))).most_common())
    if report:
        from khichdi.reports.report import Report

        page = Report(f"Audit of {', '.join(each.name for each in files)}")
        show_audit(page, findings)
        page.save(report)
        note(f"Wrote {report}")
    if as_json:
        print(json.dumps(findings, indent=1))
    else:
        show_audit(Terminal(), findings)
