"""`khichdi predict`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common.destinations import check_outputs
from khichdi.cli.common.options import BaseRateOption, DeviceOption, ModelArgument, open_on
from khichdi.cli.common.shards import outputs_in
from khichdi.cli.common.side_files import broken_lines, remove_old_side_file, side_file_of
from khichdi.cli.common.tables import TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import RANDOM_SHARE, Layout, OutFormat
from khichdi.storage.files import is_special
from khichdi.tables.files import STANDARD_STREAM

_OUT = "Its ending sets the format; by default CSV on standard output. For several files or a shard, a folder."
_QUEUE = "Write only the N rows that are most worth labelling: a workbook with drop-downs, or .json for Label Studio."
_RANDOM_SHARE = "Of those, the share that is drawn at random. The others are the highest scored."
_HARMFUL = "For --mask and --queue: the harmful class, if the model's labels do not say."
_REVIEW = "Add <task>_review, which marks unreadable texts. A threshold adds it anyway."
_SHARD = "Do the I-th of N shares of the files, counting from 0."
_SKIP_BAD = "Skip broken lines, count them, and keep them in a file."
_SKIPPED = "That file. By default the output's or the input's name, plus .skipped."
_pipeline = partial(Option, rich_help_panel="In a pipeline")
_labelling = partial(Option, rich_help_panel="Rows to label")


@reads_tables
def predict(
    model: ModelArgument,
    files: Annotated[list[Path] | None, Argument(help="Tables, or one text a line. By default standard input.")] = None,
    *,
    out: Annotated[Path, Option(metavar="PATH", show_default=False, help=_OUT)] = STANDARD_STREAM,
    text: TextOption = None,
    all_probs: Annotated[bool, Option("--all-probs", help="Add <task>_prob_<label> for every class.")] = False,
    explain: Annotated[bool, Option("--explain", help="Add <task>_reasons: the words that drove the label.")] = False,
    mask: Annotated[bool, Option("--mask", help="Add masked: the text, with its abusive words starred.")] = False,
    harmful: Annotated[str | None, Option(metavar="CLASS", help=_HARMFUL)] = None,
    review: Annotated[bool, Option("--review", help=_REVIEW)] = False,
    shard: Annotated[str | None, Option(metavar="I/N", help=_SHARD)] = None,
    base_rate: BaseRateOption = None,
    device: DeviceOption = "auto",
    queue: Annotated[int | None, _labelling(min=1, max=100_000, metavar="N", help=_QUEUE)] = None,
    random_share: Annotated[float, _labelling(min=0, max=1, metavar="X", help=_RANDOM_SHARE)] = RANDOM_SHARE,
    out_format: Annotated[OutFormat | None, _pipeline(help="The output's format, on standard output too.")] = None,
    columns: Annotated[str | None, _pipeline(metavar="A,B", help="Write only these columns, in this order.")] = None,
    no_out_header: Annotated[bool, _pipeline("--no-out-header", help="Write no header row.")] = False,
    skip_bad: Annotated[bool, _pipeline("--skip-bad", help=_SKIP_BAD)] = False,
    skipped: Annotated[Path | None, _pipeline(metavar="FILE", help=_SKIPPED)] = None,
    layout: Layout,
) -> None:
    """Give back every row, with <task>_pred and <task>_prob added."""
    from khichdi.data.added_columns import OutputShape
    from khichdi.data.sources import one_source
    from khichdi.model.harm import harm_of, require_harm
    from khichdi.model.queue.picking import Picker
    from khichdi.model.queue.queuing import offer_rows, write_queue
    from khichdi.model.table_predictor import TablePredictor
    from khichdi.reports.naming import name_model

    files = files or [STANDARD_STREAM]
    if queue:
        _refuse_beside_queue(
            all_probs=all_probs,
            explain=explain,
            mask=mask,
            review=review,
            shard=shard,
            columns=columns,
            no_out_header=no_out_header,
        )
    elif random_share != RANDOM_SHARE:
        raise InputError("--random-share is for --queue: add that, or leave it out")
    out_is_folder = not queue and (bool(shard) or len(files) > 1)
    if skipped and (shard or len(files) > 1 or not skip_bad):
        raise InputError("--skipped needs --skip-bad, and one input file")
    if harmful and not (mask or queue):
        raise InputError("--harmful is for --mask or --queue: add one, or leave it out")
    outputs = outputs_in(out, files, form=out_format, shard=shard) if out_is_folder else dict.fromkeys(files, out)
    beside = dict.fromkeys(files, STANDARD_STREAM) if queue else outputs  # a queue may have several inputs
    side_files = {file: skipped or side_file_of(file, beside[file]) for file in outputs} if skip_bad else {}
    shape = OutputShape(form=out_format, columns=columns, header=not no_out_header, raw_cells=layout.raw_cells)
    sources = {file: one_source(file, "test", layout, text) for file in outputs}
    for file, source in sources.items():
        if isinstance(source.rows, Path) and source.rows != STANDARD_STREAM:
            source.rows.stat()  # a missing file must not wait for the others to be scored
        shape.check(outputs[file])
    check_outputs([*([out] if queue else outputs.values()), *side_files.values()], inputs=files)
    if queue and out != STANDARD_STREAM and out.exists() and not is_special(out) and out.stat().st_size:
        raise InputError(f"{out} exists, and may hold people's labels: give the queue another name, or delete that")

    classifier = open_on(device, model, base_rate)
    if base_rate:
        note(name_model(model, classifier))
    if queue:
        picker = Picker(classifier, harm_of(classifier, harmful), size=queue, random_share=random_share)
        for file, source in sources.items():
            with broken_lines(side_files.get(file), raw_cells=layout.raw_cells) as on_broken:
                offer_rows(picker, classifier, source, on_broken)
        write_queue(picker, classifier, out, form=out_format, raw_cells=layout.raw_cells)
        return
    harm = require_harm(classifier, harmful) if mask else None
    predictor = TablePredictor(classifier, all_probs=all_probs, review=review, reasons=explain, masked=harm)
    for file, output in outputs.items():
        with broken_lines(side_files.get(file), raw_cells=layout.raw_cells) as on_broken:
            row_count = predictor.predict(sources[file], output, shape, on_broken)
        if output != STANDARD_STREAM:
            note(f"Wrote {row_count:,} rows to {output}")
        if not skip_bad:
            remove_old_side_file(output, inputs=files)
    note(*predictor.evidence.notes(repaired=layout.repair))
    if not outputs:
        note(f"Shard {shard} has no file: there are only {len(files)}")


def _refuse_beside_queue(**options: object) -> None:
    given = [f"--{name.replace('_', '-')}" for name, value in options.items() if value]
    if given:
        raise InputError(f"--queue writes one file, with columns of its own: leave out {' and '.join(given)}")
