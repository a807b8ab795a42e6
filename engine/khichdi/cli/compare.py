"""`khichdi compare`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common import systems
from khichdi.cli.common.destinations import check_report
from khichdi.cli.common.running import DeviceOption
from khichdi.cli.common.scoring import AsJson, File, Most, ReportOption, TablesOption, publish
from khichdi.cli.common.tables import LabelOption, MapOption, MoreFiles, TextOption, reads_tables
from khichdi.settings import Layout, Metric

_PRED = "The column of {}, once for each task. By default <task>_pred, or the only likely one."


@reads_tables
def compare(
    a: Annotated[Path, Argument(help=f"The old system. {systems.SYSTEM}")],
    b: Annotated[Path, Argument(help="The new system, likewise.")],
    file: File,
    more: MoreFiles = None,
    *,
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    metric: Annotated[Metric, Option(help="The score that decides.")] = "macro-f1",
    as_json: AsJson = False,
    tables: TablesOption = "text",
    report: ReportOption = None,
    most: Most = 10,
    device: DeviceOption = "auto",
    pred_a: Annotated[list[str] | None, systems.for_predictions(metavar="COL", help=_PRED.format("A"))] = None,
    pred_b: Annotated[list[str] | None, systems.for_predictions(metavar="COL", help=_PRED.format("B"))] = None,
    id_column: systems.IdOption = None,
    predicted_renames: systems.MapPredOption = None,
    multi_label: systems.SetsOption = None,
    layout: Layout,
) -> None:
    """Test whether B beats A on the same labelled rows, and list the rows that it mends and breaks."""
    from khichdi.evaluation.systems import Labelled
    from khichdi.reports.evaluating import compare_systems

    files = [file, *(more or [])]
    if report:
        check_report(report, a, b, *files)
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
    old, new = options.opened(a, pred_a, "--pred-a", device), options.opened(b, pred_b, "--pred-b", device)
    rows = options.rows([old, new])
    found = compare_systems(
        systems.system_of(a, old), systems.system_of(b, new), Labelled.of(rows), metric=metric, most=most
    )
    publish(found, rows, files[0], as_json=as_json, tables=tables, report=report)
