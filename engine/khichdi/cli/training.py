"""What `train` and `tune` share: reading their files, and saving the model with its report."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from khichdi.cli.files import by_number
from khichdi.options import Metric, Preset

if TYPE_CHECKING:
    from khichdi.data.tables import Layout
    from khichdi.estimators.fitting import Trained, Trainer

TRAINING_FILE = "Texts and labels: CSV, TSV, xlsx, JSON, JSON Lines, Parquet or fastText lines."
Dev = Annotated[Path | None, Option(metavar="FILE", help="Rows to calibrate and score on. Never trained on.")]
Unlabelled = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Raw text, for word vectors or self-training. May be repeated.")
]
PresetOption = Annotated[Preset, Option(help="fast is linear and takes seconds; default adds networks.")]
MetricOption = Annotated[Metric, Option(help="What the answers are tuned for.")]


def prepare(
    file: Path | None,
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
    from khichdi.estimators.adapting import Adapter, new_trainer, with_tasks
    from khichdi.estimators.folder import check_can_write

    check_can_write(out)
    if file:
        examples = read_examples(file, layout, text, label or [])
    else:  # the first raw file takes its place, and the options that describe it
        file, *unlabelled = unlabelled or []
        examples = read_texts(file, layout, options["source"].text_column, text)
    examples, notes, dev_examples = with_tasks(examples, options.get("source")), list(examples.notes), None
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
    more: list[str] = []
    for path in unlabelled or []:
        rows = read_texts(path, layout.for_other(file, path), examples.text_column)
        more += rows.texts
        notes += rows.notes
    for each in notes:
        note(each)
    trainer = new_trainer(examples=examples, dev=dev_examples, unlabelled=more, **options)
    remarks, method = list(trainer.notes()), trainer.method
    has_no_vectors = preset == "fast" or method.is_pretrained or method.backbone == "characters"
    if more and has_no_vectors and not isinstance(trainer, Adapter):
        remarks.append("This model learns no word vectors, so it has no use for --unlabelled: see --self-train")
    for each in remarks:
        note(each)
    notes += remarks
    out.mkdir(parents=True, exist_ok=True)  # a place that cannot be made must not cost a training
    return trainer, notes


def finish(trained: "Trained", trainer: "Trainer", notes: Sequence[str], out: Path) -> None:
    trained.blend.save(out)

    from khichdi.estimators.folder import REPORT
    from khichdi.evaluation.metrics import METRIC_TITLES
    from khichdi.evaluation.report import Report
    from khichdi.evaluation.sections import Terminal, report_card, show_summary

    report = Report("Training report")
    chosen = trainer.chosen()
    model = chosen.pop("backbone", f"The {trained.blend.training['preset']} preset")
    if trained.blend.training.get("self_train"):
        model = f"{'An adapted' if trained.blend.source else 'A'} model with {len(trainer.unlabelled):,} raw texts"
    report.paragraph(
        f"{model}, trained on {len(trainer.examples.texts):,} rows with seed {trainer.seed}"
        + "".join(f", {name.replace('_', ' ')} {value}" for name, value in chosen.items())
        + f" and tuned for {METRIC_TITLES[trainer.metric]}."
    )
    for each in notes:
        report.warning(each)
    if history := trained.history:
        report.heading("By epoch")
        report.paragraph("The training loss, and held-out scores of the likeliest class, before any tuning.")
        rows = ([str(epoch), *(f"{n:.4f}" for n in scores.values())] for epoch, scores in enumerate(history, start=1))
        report.table(["epoch", *history[0]], rows)
    for card in trained.scorecards:
        report_card(report, card)
    report.save(out / REPORT)
    for card in trained.scorecards:
        show_summary(Terminal(), card)
    print(f"\nThe model and {REPORT} are in {out}")
