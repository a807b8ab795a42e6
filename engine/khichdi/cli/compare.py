"""`khichdi compare`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common import systems
from khichdi.cli.common.destinations import check_report
from khichdi.cli.common.options import BaseRateOption, DeviceOption
from khichdi.cli.common.scoring import AsJson, Most, ReportOption, TablesOption, publish
from khichdi.cli.common.tables import LabelOption, MapOption, TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.settings import Layout, Metric

_PATHS = (
    "The systems, the old one first: model folders, ready:abuse, or files of any system's predictions. "
    "Then the labelled rows: a table, a public set's name, or a TOML file of sources."
)
_PRED = "The column of {}, once for each task. By default <task>_pred, or the only likely one."


@reads_tables
def compare(
    paths: Annotated[list[Path], Argument(metavar="A B [C...] FILE", help=_PATHS)],
    *,
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    metric: Annotated[Metric, Option(help="The score that decides.")] = "macro-f1",
    as_json: AsJson = False,
    tables: TablesOption = "text",
    report: ReportOption = None,
    most: Most = 10,
    base_rate: BaseRateOption = None,
    device: DeviceOption = "auto",
    pred_a: Annotated[list[str] | None, systems.for_predictions(metavar="COL", help=_PRED.format("A"))] = None,
    pred_b: Annotated[list[str] | None, systems.for_predictions(metavar="COL", help=_PRED.format("B"))] = None,
    pred: Annotated[list[str] | None, systems.for_predictions(metavar="COL", help="That of C and the rest.")] = None,
    id_column: systems.IdOption = None,
    predicted_renames: systems.MapPredOption = None,
    multi_label: systems.SetsOption = None,
    layout: Layout,
) -> None:
    """Test whether B beats A on the same labelled rows, and list what it mends and breaks. Rank more in one table."""
    from khichdi.evaluation.systems import Labelled
    from khichdi.reports.evaluating import compare_systems
    from khichdi.tables.files import STANDARD_STREAM, name_of

    *system_paths, file = paths
    if len(system_paths) < 2 or file.is_dir():
        raise InputError("give two or more systems, and then the labelled rows: khichdi compare A B FILE")
    if system_paths.count(STANDARD_STREAM) > 1:
        raise InputError("standard input can be read only once: give the other predictions as a file")
    if report:
        check_report(report, *paths)
    options = systems.ScoringOptions(
        files=[file],
        layout=layout,
        text=text,
        labels=label or [],
        renames=renames,
        multi_label=multi_label,
        id_column=id_column,
        predicted_renames=predicted_renames,
    )
    a, b, *others = system_paths
    if pred and not any(map(systems.is_predictions, others)):
        raise InputError("--pred is for the files of predictions after A and B, which have --pred-a and --pred-b")
    opened = [options.opened(a, pred_a, "--pred-a", device), options.opened(b, pred_b, "--pred-b", device)]
    for path in others:
        opened.append(options.opened(path, pred if systems.is_predictions(path) else None, "--pred", device))
    opened = systems.in_the_same_labels(system_paths, opened)
    if base_rate:
        opened = systems.with_base_rate(system_paths, opened, base_rate)
    rows = options.rows(opened)
    result = compare_systems(
        list(map(systems.system_of, system_paths, opened)),
        Labelled.of(rows),
        names=list(map(name_of, system_paths)),
        metric=metric,
        most=most,
    )
    publish(result, rows, file, as_json=as_json, tables=tables, report=report)
