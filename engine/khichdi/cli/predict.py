"""`khichdi predict`"""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from khichdi.cli.common import output
from khichdi.cli.common.destinations import check_outputs
from khichdi.cli.common.running import BaseRateOption, DeviceOption, ModelArgument, open_on
from khichdi.cli.common.tables import TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.runtime.second_process import can_overlap, map_ahead, map_in_turn
from khichdi.settings import Layout
from khichdi.storage.files import check_output_folder
from khichdi.tables.table import Keep

if TYPE_CHECKING:
    from khichdi.data.sources import Source
    from khichdi.model.evidence import Evidence, Gap
    from khichdi.model.model import Model

_OUT = "Its ending sets the format; by default CSV on standard output. For several files or a shard, a folder."


@reads_tables
def predict(
    model: ModelArgument,
    files: Annotated[list[Path] | None, Argument(help="Tables, or one text a line. By default standard input.")] = None,
    *,
    out: Annotated[Path, Option(metavar="PATH", show_default=False, help=_OUT)] = Path("-"),
    text: TextOption = None,
    all_probs: Annotated[bool, Option("--all-probs", help="Add <task>_prob_<label> for every class.")] = False,
    explain: Annotated[bool, Option("--explain", help="Add <task>_reasons: the words that drove the label.")] = False,
    review: Annotated[
        bool, Option("--review", help="Add <task>_review, which marks unreadable texts. A threshold adds it anyway.")
    ] = False,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Do the I-th of N shares of the files, counting from 0.")
    ] = None,
    base_rate: BaseRateOption = None,
    device: DeviceOption = "auto",
    out_format: output.OutFormatOption = None,
    columns: output.ColumnsOption = None,
    no_out_header: output.NoHeaderOption = False,
    skip_bad: output.SkipBadOption = False,
    skipped: output.SkippedOption = None,
    layout: Layout,
) -> None:
    """Give back every row, with <task>_pred and <task>_prob added."""
    from khichdi.data.sources import one_source
    from khichdi.model.evidence import Evidence
    from khichdi.tables.files import STANDARD_STREAM

    files = files or [STANDARD_STREAM]
    is_folder = shard or len(files) > 1
    shape = output.Output(out_format, columns, header=not no_out_header, raw_cells=layout.raw_cells)
    jobs = _share(_into_folder(files, out, out_format), shard or "0/1") if is_folder else [(files[0], out)]
    if skipped and (is_folder or not skip_bad):
        raise InputError("--skipped needs --skip-bad, and one input file")
    sources = {file: one_source(file, "test", layout, text) for file, _ in jobs}
    side_files = {file: skipped or output.side_file_of(file, target) for file, target in jobs if skip_bad}
    for file, target in jobs:
        if isinstance(path := sources[file].rows, Path) and path != STANDARD_STREAM:
            path.stat()  # a missing file must not wait for the others to be scored
        shape.check(target)
    check_outputs([*(target for _, target in jobs), *side_files.values()], files)
    classifier = open_on(device, model, base_rate)
    review |= bool(classifier.thresholds)
    added, evidence = _Added(classifier, all_probs, review, explain), Evidence(classifier.ensemble.quickest)
    for file, target in jobs:
        _score(sources[file], target, shape, side_files.get(file), added, evidence)
        if not skip_bad:
            output.remove_old_side_file(target, files)
    note(*evidence.notes(repaired=layout.repair))
    if not jobs:
        note(f"Shard {shard} has no file: there are only {len(files)}")


def _into_folder(files: Sequence[Path], folder: Path, form: str | None) -> list[tuple[Path, Path]]:
    """Each file with its output, in an order that every shard agrees on."""
    from khichdi.tables.files import STANDARD_STREAM, unpacked_name
    from khichdi.tables.reading import FORMATS

    if STANDARD_STREAM in (folder, *files) or (folder.suffix.lower() in FORMATS and not folder.is_dir()):
        raise InputError("for several files or a shard, name the files and give --out a folder")
    sources: dict[str, Path] = {}
    for file in sorted(set(files), key=lambda file: file.name):
        plain = unpacked_name(file)
        if plain.suffix.lower() in FORMATS:
            name = f"{plain.stem}.{form}" if form else plain.name
        else:
            name = f"{plain.name}.{form or 'csv'}"
        if name in sources:
            raise InputError(f"{sources[name]} and {file} would both be written to {folder / name}: rename one")
        sources[name] = file
    check_output_folder(folder)
    return [(file, folder / name) for name, file in sources.items()]


def _share(jobs: list[tuple[Path, Path]], shard: str) -> list[tuple[Path, Path]]:
    numbers = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", shard)
    if not numbers or int(numbers[1]) >= int(numbers[2]):
        raise InputError(f"--shard counts from 0, as in 0/4 to 3/4, and cannot be {shard!r}")
    return jobs[int(numbers[1]) :: int(numbers[2])]


@dataclass(frozen=True)
class _Added:
    """The new columns."""

    classifier: "Model"
    all_probs: bool
    review: bool
    reasons: bool

    @property
    def is_quick(self) -> bool:
        """Whether they take about as long as reading and writing do. A network keeps every core busy by itself."""
        return self.classifier.ensemble.is_linear and not self.reasons

    def types(self) -> dict[str, str | None]:
        """By name, for Parquet."""
        from khichdi.tables import spell

        types: dict[str, str | None] = {}
        for task in self.classifier.tasks:
            types |= {f"{task.name}_pred": None, f"{task.name}_prob": "double"}
            types |= {f"{task.name}_prob_{spell(label)}": "double" for label in task.labels if self.all_probs}
            types |= dict.fromkeys([f"{task.name}_review"] * self.review + [f"{task.name}_reasons"] * self.reasons)
        return types

    def columns(self, texts: Sequence[str]) -> list[list[Any]]:
        from khichdi.model.predictions import prediction_columns

        columns: list[list[Any]] = []
        for each in prediction_columns(self.classifier, texts, review=self.review, reasons=self.reasons):
            columns += each.labels, each.probability
            columns += each.probabilities.T.tolist() if self.all_probs else []
            columns += filter(None, [each.review, each.reasons])
        return columns


def _score(
    source: "Source", out: Path, shape: output.Output, side_file: Path | None, added: _Added, evidence: "Evidence"
) -> None:
    from khichdi.data.columns import text_column
    from khichdi.data.texts import text_batches
    from khichdi.tables import open_table
    from khichdi.tables.files import STANDARD_STREAM
    from khichdi.tables.writing import spelled
    from khichdi.text.words import Batch

    classifier, rows_done = added.classifier, 0
    tasks = [task.name for task in classifier.tasks]
    names = ["text", source.text, classifier.origin.text_column, *tasks]
    as_written = replace(source.layout, raw_cells=True)  # as the rows are given back
    with (
        output.broken_lines(side_file, raw_cells=shape.raw_cells) as on_broken,
        open_table(source.rows, as_written, names=names, on_broken=on_broken) as table,
        ExitStack() as closer,
    ):
        text_at = text_column(table, source.text, [classifier.origin.text_column], tasks=tasks)
        note(*source.notes, *table.notes)
        table.notes.clear()
        if not table.has_header and len(table.columns) == 1:
            table.columns = [classifier.origin.text_column]

        def score(texts: Sequence[str]) -> tuple[list[Sequence[Any]], list["Gap"]]:
            columns, gaps = added.columns(batch := Batch(texts)), list(evidence.gaps(batch).values())
            # Spelling the numbers is the writer's work, but a second process has time to spare.
            return list(map(spelled, columns) if shape.is_delimited(out) else columns), gaps

        def scored(keep: Keep) -> Iterator[output.Batch]:
            nonlocal rows_done
            is_file = isinstance(source.rows, Path) and source.rows != STANDARD_STREAM and source.rows.is_file()
            mapping = map_ahead if is_file and added.is_quick and can_overlap() else map_in_turn
            batches = closer.enter_context(closing(mapping(score, text_batches(table, text_at, keep, on_broken))))
            for kept, (columns, gaps) in batches:
                rows_done += len(columns[0])
                evidence.count(len(columns[0]), gaps)
                yield output.Batch(kept, columns)

        shape.write(out, table, text_at, added.types(), scored)
        note(*table.notes)  # on what came up in later rows
    if out != STANDARD_STREAM:
        note(f"Wrote {rows_done:,} rows to {out}")
