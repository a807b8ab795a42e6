"""`khichdi evaluate`"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from khichdi.cli.common import systems
from khichdi.cli.common.destinations import check_report
from khichdi.cli.common.options import BaseRateOption, DeviceOption
from khichdi.cli.common.scoring import AsJson, File, Most, ReportOption, TablesOption, publish
from khichdi.cli.common.tables import LabelOption, MapOption, MoreFiles, TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import Layout

if TYPE_CHECKING:
    from khichdi.model.model import Model

REQUIREMENT_NOT_MET = 3  # the exit status. A mistake in the command gives 1
_slices = partial(Option, rich_help_panel="Slices and requirements")
_BY = "Also score each slice of a column, or of script, length, identity or language. May be repeated."
_TERMS = "Also score the rows that hold each word or phrase in this file, one a line."
_POSITIVE = "A class whose false alarms and misses count. By default all but the harmless one. May be repeated."
_REQUIRE = (
    f"Exit with {REQUIREMENT_NOT_MET} unless this holds: 'macro_f1>=0.8', 'recall[CLASS]>=0.7', "
    "'script:miss_rate<=0.2' for every slice, 'script=Latin:accuracy>=0.8' for one. May be repeated."
)
_TAGGER = "For --by language. By default ready:languages."
_PRED = "Its column, once for each task. By default <task>_pred, or the only likely one."


@reads_tables
def evaluate(
    model: Annotated[Path, Argument(help=systems.SYSTEM)],
    file: File,
    more: MoreFiles = None,
    *,
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    as_json: AsJson = False,
    tables: TablesOption = "text",
    report: ReportOption = None,
    most: Most = 25,
    robustness: Annotated[bool, Option("--robustness", help="Score the texts again under each disguise.")] = False,
    base_rate: BaseRateOption = None,
    device: DeviceOption = "auto",
    by: Annotated[list[str] | None, _slices(metavar="COL", help=_BY)] = None,
    terms: Annotated[Path | None, _slices(metavar="FILE", help=_TERMS)] = None,
    positive: Annotated[list[str] | None, _slices(metavar="CLASS", help=_POSITIVE)] = None,
    require: Annotated[list[str] | None, _slices(metavar="'SCORE>=X'", help=_REQUIRE)] = None,
    tagger: Annotated[str | None, _slices(metavar="MODEL", help=_TAGGER)] = None,
    pred: Annotated[list[str] | None, systems.for_predictions(metavar="COL", help=_PRED)] = None,
    id_column: systems.IdOption = None,
    predicted_renames: systems.MapPredOption = None,
    multi_label: systems.SetsOption = None,
    layout: Layout,
) -> None:
    """Score a model or a file of predictions on labelled rows. The report adds slices and mistakes."""
    from khichdi.evaluation.questions import Questions
    from khichdi.evaluation.requirements import Requirement
    from khichdi.evaluation.slicing import read_terms
    from khichdi.evaluation.systems import Labelled
    from khichdi.model.base_rates import with_written_base_rate
    from khichdi.model.folders import languages_by
    from khichdi.model.model import Model
    from khichdi.reports.evaluating import evaluate_system

    files = [file, *(more or [])]
    if report:
        check_report(report, model, *files, terms)
    if (robustness or base_rate) and systems.is_predictions(model):
        flag = "--robustness" if robustness else "--base-rate"
        raise InputError(f"{flag} needs a model to predict again, not a file of predictions")
    questions = Questions(
        requirements=list(map(Requirement.parse, require or [])),
        by=by or [],
        terms=read_terms(terms) if terms else [],
        positive=positive or [],
        robustness=robustness,
    )
    options = systems.ScoringOptions(
        files=files,
        layout=layout,
        text=text,
        labels=label or [],
        renames=renames,
        multi_label=multi_label,
        id_column=id_column,
        predicted_renames=predicted_renames,
    )
    opened = options.opened(model, pred, "--pred", device)
    rows = options.rows([opened], kept=questions.ways)
    if isinstance(opened, Model):
        opened = with_written_base_rate(opened, base_rate)
    system = systems.system_of(model, opened)
    found = evaluate_system(system, Labelled.of(rows), questions, languages=languages_by(tagger), most=most)
    publish(found, rows, files[0], as_json=as_json, tables=tables, report=report)
    if isinstance(opened, Model):
        _note_unread(opened, rows.texts, layout)
    if not found.passed:
        note(f"Not met: {', '.join(found.failed)}")
        raise Exit(REQUIREMENT_NOT_MET)


def _note_unread(model: "Model", texts: Sequence[str], layout: Layout) -> None:
    from khichdi.data.batches import in_batches
    from khichdi.model.evidence import Evidence

    evidence = Evidence(model.ensemble.quickest)
    for batch in in_batches(texts, len):
        evidence.count(len(batch), evidence.gaps(batch).values())
    note(*evidence.notes(repaired=layout.repair))
