"""`khichdi tune`"""

from pathlib import Path
from time import monotonic
from typing import Annotated

from typer import Argument, Context, Option

from khichdi.cli.common.options import DeviceOption, DropOutdatedOption, ReplaceOption, SeedOption
from khichdi.cli.common.tables import LabelOption, MapOption, MoreFiles, MultiLabelOption, TextOption, reads_tables
from khichdi.cli.common.training import (
    TRAINING_FILE,
    Dev,
    GroupOption,
    MetricOption,
    NoGroupOption,
    PresetOption,
    Unlabelled,
    WeightOption,
    read_training_data,
    save_with_report,
)
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import Layout, Settings


@reads_tables
def tune(
    context: Context,
    file: Annotated[Path, Argument(help=TRAINING_FILE)],
    more: MoreFiles = None,
    *,
    minutes: Annotated[float, Option(min=0, metavar="N", help="How long to search.")],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder. Give it again to resume.")] = Path("model"),
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    multi_label: MultiLabelOption = None,
    weight: WeightOption = None,
    group: GroupOption = None,
    no_group: NoGroupOption = False,
    dev: Dev = None,
    unlabelled: Unlabelled = None,
    preset: PresetOption = "default",
    metric: MetricOption = "macro-f1",
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    drop_outdated: DropOutdatedOption = False,
    replace: ReplaceOption = False,
    layout: Layout,
) -> None:
    """Search settings for some minutes, and save the best model."""
    deadline = monotonic() + 60 * minutes
    from khichdi.fit.succession import Succession
    from khichdi.fit.tuning import Search
    from khichdi.storage.folder import SEARCH, check_can_write

    out_source = context.get_parameter_source("out")
    is_out_named = out_source is not None and out_source.name == "COMMANDLINE"
    check_earlier = None if is_out_named or replace else _check_is_from_search
    succession = Succession(out, replace=replace, drop_outdated=drop_outdated, check_earlier=check_earlier)
    check_can_write(out)
    files = [file, *(more or [])]
    data, notes = read_training_data(
        files,
        layout,
        text=text,
        label=label,
        renames=renames,
        dev=dev,
        unlabelled=unlabelled,
        weight=weight,
        multi_label=multi_label,
        group=group,
        find_groups=not no_group,
    )
    succession.check(data.examples.tasks)
    settings = Settings(preset=preset, metric=metric, seed=seed, device=device)
    search = Search(data, settings, out / SEARCH, notes.add)
    best = search.run(deadline, on_better=lambda fitted: note(*succession.save(fitted.model).warnings))
    best_settings = best.model.origin.parameters["settings"]
    found = ", ".join(f"{name} {value:.3g}" for name, value in best_settings.items())
    trial_count = sum(map(len, search.trials.values()))
    notes.add(
        f"The best of {trial_count} trials has {found}. "
        "It was chosen by the scores below, so they are a little optimistic"
    )
    if monotonic() > deadline + 5:
        notes.add("The search ran over its time, as a trial cannot be cut short; --preset fast has quicker ones")
    save_with_report(best, settings, notes, succession)
    options = f"--preset {preset} --metric {metric} --settings {out}"
    if multi_label is not None:
        options += " --multi-label" if multi_label else " --no-multi-label"
    note(f"To train on other rows with these settings: khichdi train FILE {options} --out DIR")


def _check_is_from_search(folder: Path) -> None:
    """The user did not name this folder, so only a model that the search itself left there may be replaced."""
    from khichdi.model.folders import open_classifier
    from khichdi.storage.folder import SEARCH, is_model_folder
    from khichdi.storage.progress import read_progress

    if not is_model_folder(folder):
        return
    saved_settings = open_classifier(folder).origin.parameters.get("settings") or {}
    trials_by_stage = read_progress(folder / SEARCH).get("trials", {})
    tried = [trial["settings"] for trials in trials_by_stage.values() for trial in trials]
    if not any(settings.items() <= saved_settings.items() for settings in tried):
        raise InputError(f"./{folder} holds a model that `tune` did not make: give --out the folder to save in")
