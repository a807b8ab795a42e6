"""`khichdi train`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.files import LabelOption, TextOption, reads_tables
from khichdi.cli.running import (
    DeviceOption,
    EpochsOption,
    OutModelOption,
    PenaltyOption,
    RateOption,
    SeedOption,
    TaskWeightsOption,
)
from khichdi.cli.training import TRAINING_FILE, Dev, MetricOption, PresetOption, Unlabelled, finish, prepare
from khichdi.errors import InputError
from khichdi.options import FOCAL_GAMMA, LABEL_SMOOTHING, PENALTY, Loss, Precision, Sharing, TagMode

if TYPE_CHECKING:
    from khichdi.data.tables import Layout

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
    file: Annotated[
        Path | None, Argument(help=f"{TRAINING_FILE} With --from and --unlabelled, it may be left out.")
    ] = None,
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
    trainer, notes = prepare(file, out, layout, text, label, dev, unlabelled, preset, **options)

    def warn(message: str) -> None:
        note(message)
        notes.append(message)

    trainer.verbose, trainer.checkpoints, trainer.warn = True, out, warn
    finish(trainer.train(preset, {}), trainer, notes, out)
