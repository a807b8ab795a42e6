"""`khichdi train` and `khichdi tune`"""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from khichdi.cli.files import LabelOption, TextOption, by_number, reads_tables
from khichdi.cli.running import DeviceOption
from khichdi.options import Metric, Preset

if TYPE_CHECKING:
    from khichdi.data.tables import Layout
    from khichdi.estimators.fitting import Trained, Trainer

File = Annotated[Path, Argument(help="Texts and labels: CSV, TSV, xlsx, JSON, JSON Lines, Parquet or fastText lines.")]
Dev = Annotated[Path | None, Option(metavar="FILE", help="Rows to calibrate and score on. Never trained on.")]
Unlabelled = Annotated[
    list[Path] | None, Option(metavar="FILE", help="More text for the default preset's word vectors. May be repeated.")
]
PresetOption = Annotated[Preset, Option(help="fast is linear and takes seconds; default adds networks.")]
MetricOption = Annotated[Metric, Option(help="What the answers are tuned for.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The same seed and rows give the same model.")]


@reads_tables
def train(
    file: File,
    *,
    out: Annotated[Path, Option(metavar="DIR", help="The model folder: new, empty, or an earlier model.")],
    text: TextOption = None,
    label: LabelOption = None,
    dev: Dev = None,
    unlabelled: Unlabelled = None,
    preset: PresetOption = "default",
    metric: MetricOption = "macro-f1",
    seed: Seed = 0,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Train a classifier on a table of texts and labels."""
    trainer, notes = _prepare(
        file, out, layout, text, label, dev, unlabelled, preset, metric=metric, seed=seed, device=device
    )
    trainer.verbose = True
    _finish(trainer.train(preset, {}), trainer, notes, out)


@reads_tables
def tune(
    file: File,
    *,
    minutes: Annotated[float, Option(min=0, metavar="N", help="The time for this run.")],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder. Give it again to resume.")] = Path("model"),
    text: TextOption = None,
    label: LabelOption = None,
    dev: Dev = None,
    unlabelled: Unlabelled = None,
    preset: PresetOption = "default",
    metric: MetricOption = "macro-f1",
    seed: Seed = 0,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Search settings for some minutes, and save the best model."""
    deadline = monotonic() + 60 * minutes
    from khichdi.console import note
    from khichdi.estimators.folder import SEARCH
    from khichdi.estimators.tuning import Search

    trainer, notes = _prepare(
        file, out, layout, text, label, dev, unlabelled, preset, metric=metric, seed=seed, device=device
    )
    search = Search(trainer, out / SEARCH)
    best = search.run(preset, deadline, on_better=lambda trained: trained.blend.save(out))
    settings = ", ".join(f"{name} {value:.3g}" for name, value in best.blend.training["settings"].items())
    remarks = [
        f"The best of {sum(map(len, search.trials.values()))} trials has {settings}. "
        "It was chosen by the scores below, so they are a little flattering"
    ]
    if monotonic() > deadline + 5:
        remarks.append("The search ran over its time, as a trial cannot be cut short; --preset fast has quicker ones")
    for remark in remarks:
        note(remark)
    _finish(best, trainer, [*notes, *remarks], out)


def _prepare(
    file: Path,
    out: Path,
    layout: "Layout",
    text: str | None,
    label: Sequence[str] | None,
    dev: Path | None,
    unlabelled: Sequence[Path] | None,
    preset: Preset,
    **options: Any,
) -> tuple["Trainer", list[str]]:
    """The trainer, and the notes that were shown about its files."""
    from khichdi.console import note
    from khichdi.data.examples import read_examples, read_like, read_texts
    from khichdi.data.tables import Layout
    from khichdi.estimators.fitting import Trainer
    from khichdi.estimators.folder import check_can_write

    check_can_write(out)
    examples = read_examples(file, layout, text, label or [])
    notes, dev_examples = list(examples.notes), None
    if dev:
        numbers = list(filter(by_number, label or []))
        dev_examples = read_like(
            dev,
            layout.for_other(file, dev),
            by_number(text),
            numbers,
            tasks=examples.tasks,
            text_column=examples.text_column,
        )
        notes += dev_examples.notes
    if unlabelled and preset == "fast":
        notes.append("The fast preset has no use for --unlabelled")
    more: list[str] = []
    for path in unlabelled or []:
        rows = read_texts(path, Layout(), examples.text_column)
        more += rows.texts
        notes += rows.notes
    for each in notes:
        note(each)
    trainer = Trainer(examples=examples, dev=dev_examples, unlabelled=more, **options)
    for each in trainer.notes():
        note(each)
        notes.append(each)
    out.mkdir(parents=True, exist_ok=True)  # a place that cannot be made must not cost a training
    return trainer, notes


def _finish(trained: "Trained", trainer: "Trainer", notes: Sequence[str], out: Path) -> None:
    trained.blend.save(out)

    from khichdi.estimators.folder import REPORT
    from khichdi.evaluation.metrics import METRIC_TITLES
    from khichdi.evaluation.report import Report
    from khichdi.evaluation.sections import Terminal, report_card, show_summary

    report = Report("Training report")
    report.paragraph(
        f"The {trained.blend.training['preset']} preset, trained on {len(trainer.examples.texts):,} rows with seed "
        f"{trainer.seed} and tuned for {METRIC_TITLES[trainer.metric]}."
    )
    for each in notes:
        report.warning(each)
    for card in trained.scorecards:
        report_card(report, card)
    report.save(out / REPORT)
    for card in trained.scorecards:
        show_summary(Terminal(), card)
    print(f"\nThe model and {REPORT} are in {out}")
