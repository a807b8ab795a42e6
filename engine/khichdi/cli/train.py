"""`khichdi train` and `khichdi tune`"""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from khichdi.cli.files import LabelOption, TextOption, by_number, reads_tables
from khichdi.cli.running import (
    DeviceOption,
    EpochsOption,
    OutModelOption,
    PenaltyOption,
    RateOption,
    SeedOption,
    TaskWeightsOption,
)
from khichdi.errors import InputError
from khichdi.options import FOCAL_GAMMA, LABEL_SMOOTHING, PENALTY, Loss, Metric, Precision, Preset, Sharing, TagMode

if TYPE_CHECKING:
    from khichdi.data.tables import Layout
    from khichdi.estimators.fitting import Trained, Trainer

_FILE = "Texts and labels: CSV, TSV, xlsx, JSON, JSON Lines, Parquet or fastText lines."
Dev = Annotated[Path | None, Option(metavar="FILE", help="Rows to calibrate and score on. Never trained on.")]
Unlabelled = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Raw text, for word vectors or self-training. May be repeated.")
]
PresetOption = Annotated[Preset, Option(help="fast is linear and takes seconds; default adds networks.")]
MetricOption = Annotated[Metric, Option(help="What the answers are tuned for.")]
BackboneOption = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="One network in place of the preset: a Hugging Face name or folder, or from scratch "
        "compact, attention, lstm, bilstm or characters.",
    ),
]
SharingOption = Annotated[Sharing, Option(help="hard: one encoder for all tasks. The others have one for each.")]


@reads_tables
def train(
    file: Annotated[Path | None, Argument(help=f"{_FILE} With --from and --unlabelled, it may be left out.")] = None,
    *,
    out: OutModelOption,
    text: TextOption = None,
    label: LabelOption = None,
    dev: Dev = None,
    unlabelled: Unlabelled = None,
    start_from: Annotated[
        Path | None, Option("--from", metavar="DIR", help="Adapt this model, of a related language, by self-training.")
    ] = None,
    self_train: Annotated[
        bool, Option("--self-train", help="For few labels: also learn from guesses on --unlabelled.")
    ] = False,
    preset: PresetOption = "default",
    metric: MetricOption = "macro-f1",
    backbone: BackboneOption = None,
    sharing: SharingOption = "hard",
    loss: Annotated[Loss, Option(help="The networks' loss.")] = "ce",
    task_weights: TaskWeightsOption = None,
    epochs: EpochsOption = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="32 by default.")] = None,
    rate: RateOption = None,
    penalty: PenaltyOption = PENALTY,
    focal_gamma: Annotated[float, Option(metavar="X", help="For --loss focal.")] = FOCAL_GAMMA,
    label_smoothing: Annotated[float, Option(metavar="X", help="For --loss kl.")] = LABEL_SMOOTHING,
    precision: Annotated[Precision, Option(help="auto fine-tunes in bfloat16 where the hardware has it.")] = "auto",
    tagger: Annotated[
        str | None, Option(metavar="MODEL", help="Tag each word first: see `khichdi lid`. It is saved in the model.")
    ] = None,
    tags: Annotated[TagMode | None, Option(help="How the networks read the tags. By default embedding.")] = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Train a classifier on a table of texts and labels. After a kill or Ctrl-C, run it again to resume."""
    from khichdi.console import note
    from khichdi.estimators.loading import open_source, open_tagging
    from khichdi.training.method import Method
    from khichdi.workers import join

    if not file and not (start_from and unlabelled):
        raise InputError("give a file of texts and labels, or both --from and --unlabelled")
    if start_from and start_from.resolve() == out.resolve():
        raise InputError("--out would replace the model that --from names: give another folder")
    join(device)
    method = Method(
        backbone=backbone,
        sharing=sharing,
        loss=loss,
        task_weights=task_weights,
        epochs=epochs,
        batch_size=batch_size,
        rate=rate,
        penalty=penalty,
        focal_gamma=focal_gamma,
        label_smoothing=label_smoothing,
        precision=precision,
    )
    options = {
        "metric": metric,
        "seed": seed,
        "device": device,
        "method": method,
        "tagging": open_tagging(tagger, tags),
        "source": open_source(start_from),
        "self_train": self_train,
    }
    trainer, notes = _prepare(file, out, layout, text, label, dev, unlabelled, preset, **options)

    def warn(message: str) -> None:
        note(message)
        notes.append(message)

    trainer.verbose, trainer.checkpoints, trainer.warn = True, out, warn
    _finish(trainer.train(preset, {}), trainer, notes, out)


@reads_tables
def tune(
    file: Annotated[Path, Argument(help=_FILE)],
    *,
    minutes: Annotated[float, Option(min=0, metavar="N", help="The time for this run.")],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder. Give it again to resume.")] = Path("model"),
    text: TextOption = None,
    label: LabelOption = None,
    dev: Dev = None,
    unlabelled: Unlabelled = None,
    preset: PresetOption = "default",
    metric: MetricOption = "macro-f1",
    seed: SeedOption = 0,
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


def _finish(trained: "Trained", trainer: "Trainer", notes: Sequence[str], out: Path) -> None:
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
