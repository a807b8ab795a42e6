"""`khichdi train`"""

import dataclasses
from functools import partial
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Context, Option

from khichdi.cli.common import training
from khichdi.cli.common.running import DeviceOption, DropOutdatedOption, OutModelOption, ReplaceOption, SeedOption
from khichdi.cli.common.scoring import TablesOption
from khichdi.cli.common.tables import LabelOption, MapOption, MoreFiles, MultiLabelOption, TextOption, reads_tables
from khichdi.cli.common.training import for_networks
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.runtime.packages import require
from khichdi.runtime.workers import join
from khichdi.settings import (
    NETWORK_OPTIONS,
    RARE_OPTIONS,
    FromScratch,
    Layout,
    Loss,
    Precision,
    Settings,
    Sharing,
    TagMode,
)

_FILE = f"{training.TRAINING_FILE} With --from and --unlabelled, it may be left out."
_SETTINGS = "A setting such as cost=0.5, or the folder of a model whose settings `tune` found. May be repeated."
_ANYWHERE = "A class, or TASK=CLASS, that holds if any part of a text holds it, as abuse does. May be repeated."
_IDENTITIES = "Move each name of a religion, caste or gender to a random row, so that naming a group is no cue."
_BACKBONE = f"One network in place of the preset: a Hugging Face name or folder, or {', '.join(get_args(FromScratch))}."
_FOLDS = "Also train K times, each without one part of the rows, and score on that part."
_SEEDS = "Train with N seeds, from --seed on. The first model is the one that is saved."
_spread = partial(Option, rich_help_panel="A mean and a spread")
_few_labels = partial(Option, rich_help_panel="Few labels")


@reads_tables
def train(
    context: Context,
    file: Annotated[Path | None, Argument(help=_FILE)] = None,
    more: MoreFiles = None,
    *,
    out: OutModelOption,
    text: TextOption = None,
    label: LabelOption = None,
    renames: MapOption = None,
    multi_label: MultiLabelOption = None,
    weight: training.WeightOption = None,
    group: training.GroupOption = None,
    no_group: training.NoGroupOption = False,
    preset: training.PresetOption = "default",
    metric: training.MetricOption = "macro-f1",
    anywhere: Annotated[list[str] | None, Option(metavar="CLASS", help=_ANYWHERE)] = None,
    shuffle_identities: Annotated[bool, Option("--shuffle-identities", help=_IDENTITIES)] = False,
    dev: training.Dev = None,
    unlabelled: training.Unlabelled = None,
    overrides: Annotated[list[str] | None, Option("--settings", metavar="NAME=X|DIR", help=_SETTINGS)] = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    tables: TablesOption = "text",
    drop_outdated: DropOutdatedOption = False,
    replace: ReplaceOption = False,
    folds: Annotated[int | None, _spread(min=2, max=100, metavar="K", help=_FOLDS)] = None,
    seeds: Annotated[int, _spread(min=1, max=100, metavar="N", help=_SEEDS)] = 1,
    start_from: Annotated[
        Path | None, _few_labels("--from", metavar="DIR", help="Adapt this model by self-training.")
    ] = None,
    self_train: Annotated[
        bool, _few_labels("--self-train", help="Also learn from pseudo-labels on --unlabelled.")
    ] = False,
    backbone: Annotated[str | None, for_networks(metavar="NAME", help=_BACKBONE)] = None,
    sharing: Annotated[
        Sharing, for_networks(help="hard: one encoder for all tasks. The others have one for each.")
    ] = "hard",
    loss: Annotated[Loss, for_networks(help="ce is cross-entropy.")] = "ce",
    task_weights: training.TaskWeightsOption = None,
    epochs: training.EpochsOption = None,
    batch_size: Annotated[int | None, for_networks(metavar="N", help="32; more for a preset with many rows.")] = None,
    rate: training.RateOption = None,
    penalty: training.PenaltyOption = Settings.penalty,
    focal_gamma: Annotated[float, for_networks(metavar="X", help="For --loss focal.")] = Settings.focal_gamma,
    label_smoothing: Annotated[float, for_networks(metavar="X", help="For --loss kl.")] = Settings.label_smoothing,
    precision: Annotated[
        Precision, for_networks(help="auto fine-tunes in bfloat16 where the hardware has it.")
    ] = "auto",
    tagger: Annotated[str | None, for_networks(metavar="MODEL", help="Tag each word first: see `khichdi lid`.")] = None,
    tags: Annotated[TagMode | None, for_networks(help="How the networks read the tags. By default embedding.")] = None,
    layout: Layout,
) -> None:
    """Train a classifier on a table of texts and labels. After a kill or Ctrl-C, run it again to resume."""
    from khichdi.fit.classifier import fit_classifier
    from khichdi.fit.repeats import Repeats
    from khichdi.fit.run import Run
    from khichdi.fit.succession import Succession
    from khichdi.model.folders import open_classifier, open_tagger
    from khichdi.reports.comparison import show_spread
    from khichdi.storage.folder import check_can_write

    if not file and not (start_from and unlabelled):
        raise InputError("give a file of texts and labels, or both --from and --unlabelled")
    if start_from and start_from.resolve() == out.resolve():
        raise InputError("--out would replace the model that --from names: give another folder")
    names = "preset", "metric", "seed", "device", "self_train", *RARE_OPTIONS, *NETWORK_OPTIONS
    options = {name: context.params[name] for name in names}
    settings = Settings(**options, overrides={name: value for each in overrides or [] for name, value in _values(each)})
    join(device)
    require("matplotlib")
    check_can_write(out)
    source = open_classifier(start_from) if start_from else None
    files = [file, *(more or [])] if file else []
    data, notes = training.read_training_data(
        files,
        layout,
        text,
        label,
        renames,
        dev,
        unlabelled,
        source,
        weight=weight,
        multi_label=multi_label,
        group=group,
        find_groups=not no_group,
    )
    data = dataclasses.replace(data, tagger=open_tagger(tagger) if tagger else None)
    succession = Succession(out, replace, drop_outdated)
    succession.check(data.examples.tasks)
    repeats = Repeats(data, settings, folds, seeds)
    repeats.check()
    fitted = fit_classifier(data, settings, Run(verbose=True, checkpoints=out, warn=notes.add))
    sections = []
    if folds or seeds > 1:
        note(*succession.save(fitted.model).warnings)  # the other runs may take hours, and be stopped
        sections.append(partial(show_spread, runs=repeats.scores(fitted), title=repeats.title))
    training.save_with_report(fitted, settings, notes, succession, tables, *sections)


def _values(given: str) -> list[tuple[str, Any]]:
    """The names and values that one --settings gives."""
    from khichdi.model.folders import open_classifier

    if Path(given).is_dir():
        if not (found := open_classifier(given).origin.parameters.get("settings")):
            raise InputError(f"the model in {given} has the default settings: give a folder that `khichdi tune` wrote")
        return list(found.items())
    try:
        return [(name.strip(), float(value)) for name, value in (each.split("=") for each in given.split(","))]
    except ValueError:
        raise InputError(f"--settings takes NAME=NUMBER or a model folder, not {given!r}") from None
