"""`khichdi tune`"""

from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.files import LabelOption, TextOption, reads_tables
from khichdi.cli.running import (
    DeviceOption,
    SeedOption,
)
from khichdi.cli.training import TRAINING_FILE, Dev, MetricOption, PresetOption, Unlabelled, finish, prepare

if TYPE_CHECKING:
    from khichdi.data.tables import Layout


@reads_tables
def tune(
    file: Annotated[Path, Argument(help=TRAINING_FILE)],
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

    trainer, notes = prepare(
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
    finish(best, trainer, [*notes, *remarks], out)
