"""`khichdi tune`"""

from pathlib import Path
from time import monotonic
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common.running import DeviceOption, SeedOption, check_place_for_new
from khichdi.cli.common.tables import LabelOption, MapOption, MoreFiles, MultiLabelOption, TextOption, reads_tables
from khichdi.cli.common.training import (
    TRAINING_FILE,
    Dev,
    GroupOption,
    MetricOption,
    PresetOption,
    Unlabelled,
    WeightOption,
    read_training_data,
    save_with_report,
)
from khichdi.console import note
from khichdi.packages import require
from khichdi.settings import Layout, Settings


@reads_tables
def tune(
    file: Annotated[Path, Argument(help=TRAINING_FILE)],
    more: MoreFiles = None,
    *,
    minutes: Annotated[float, Option(min=0, metavar="N", help="How long to search.")],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder. Give it again to resume.")] = Path("model"),
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    multi_label: MultiLabelOption = False,
    weight: WeightOption = None,
    group: GroupOption = None,
    dev: Dev = None,
    unlabelled: Unlabelled = None,
    preset: PresetOption = "default",
    metric: MetricOption = "macro-f1",
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Search settings for some minutes, and save the best model."""
    deadline = monotonic() + 60 * minutes
    from khichdi.fit.tuning import Search
    from khichdi.storage.folder import SEARCH

    require("matplotlib")
    check_place_for_new(out)
    files = [file, *(more or [])]
    data, notes = read_training_data(
        files, layout, text, label, renames, dev, unlabelled, weight=weight, multi_label=multi_label, group=group
    )
    settings = Settings(preset=preset, metric=metric, seed=seed, device=device)
    search = Search(data, settings, out / SEARCH, notes.add)
    best = search.run(deadline, on_better=lambda fitted: fitted.model.save(out))
    found = ", ".join(f"{name} {value:.3g}" for name, value in best.model.training["settings"].items())
    notes.add(
        f"The best of {sum(map(len, search.trials.values()))} trials has {found}. "
        "It was chosen by the scores below, so they are a little optimistic"
    )
    if monotonic() > deadline + 5:
        notes.add("The search ran over its time, as a trial cannot be cut short; --preset fast has quicker ones")
    save_with_report(best, settings, notes, out)
    options = f"--preset {preset} --metric {metric} --settings {out}" + " --multi-label" * multi_label
    note(f"To train on other rows with these settings: khichdi train FILE {options} --out DIR")
