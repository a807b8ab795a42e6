"""`khichdi train`"""

import dataclasses
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from khichdi.cli.common import training
from khichdi.cli.common.flags import takes_training_options
from khichdi.cli.common.options import DeviceOption, DropOutdatedOption, OutModelOption, ReplaceOption, SeedOption
from khichdi.cli.common.scoring import TablesOption
from khichdi.cli.common.tables import LabelOption, MapOption, MoreFiles, MultiLabelOption, TextOption, reads_tables
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.runtime.threads import most_threads
from khichdi.runtime.workers import join, place
from khichdi.settings import FEW_LABELS_PANEL, NETWORKS_PANEL, Layout, Settings
from khichdi_kernels.compiling import stop_running_plain

if TYPE_CHECKING:
    from khichdi.fit.data import TrainingData

_FEW_CHARACTERS = 20_000  # a first try on so few need not wait for the text kernels to compile
_FILE = f"{training.TRAINING_FILE} With --from and --unlabelled, it may be left out."
_SETTINGS = "A setting such as cost=0.5, or the folder of a model whose settings `tune` found. May be repeated."
_FROM = "Adapt this model by self-training."
_TAGGER = "Tag each word first: see `khichdi lid`."
_FOLDS = "Also train K times, each without one part of the rows, and score on that part."
_SEEDS = "Train with N seeds, from --seed on. The first model is the one that is saved."
_TEST = "Score each seed's model on these rows too. Nothing is trained or chosen on them."
_spread = partial(Option, rich_help_panel="A mean and a spread")


@reads_tables
@takes_training_options
def train(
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
    options: dict[str, Any],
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
    test: Annotated[Path | None, _spread(metavar="FILE", help=_TEST)] = None,
    start_from: Annotated[
        Path | None, Option("--from", metavar="DIR", help=_FROM, rich_help_panel=FEW_LABELS_PANEL)
    ] = None,
    tagger: Annotated[str | None, Option(metavar="MODEL", help=_TAGGER, rich_help_panel=NETWORKS_PANEL)] = None,
    layout: Layout,
) -> None:
    """Train a classifier on a table of texts and labels. After a kill or Ctrl-C, run it again to resume."""
    from khichdi.data.sources import layout_for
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
    values = {name: value for given in overrides or [] for name, value in _values(given)}
    settings = Settings(**options, seed=seed, device=device, overrides=values)
    join(device)
    check_can_write(out)
    source = open_classifier(start_from) if start_from else None
    files = [file, *(more or [])] if file else []
    data, notes = training.read_training_data(
        files,
        layout,
        text=text,
        label=label,
        renames=renames,
        dev=dev,
        unlabelled=unlabelled,
        source=source,
        weight=weight,
        multi_label=multi_label,
        group=group,
        find_groups=not no_group,
    )
    data = dataclasses.replace(data, tagger=open_tagger(tagger) if tagger else None)
    test_rows = None
    if test:
        test_layout = layout_for(layout, [*files, *(unlabelled or [])][0], test)
        test_rows = training.read_test_rows(test, test_layout, text=text, label=label, renames=renames, data=data)
        notes.add(*test_rows.notes)
    succession = Succession(out, replace=replace, drop_outdated=drop_outdated)
    succession.check(data.examples.tasks)
    repeats = Repeats(data, settings, folds=folds, seeds=seeds, test=test_rows)
    repeats.check()
    notes.add(*repeats.warnings())
    if _characters_in(data) > _FEW_CHARACTERS:
        stop_running_plain()
    with _compiling_on_two_cores(settings):
        fitted = fit_classifier(data, settings, Run(verbose=True, checkpoints=out, warn=notes.add))
    if folds or seeds > 1:
        note(*succession.save(fitted.model).warnings)  # the other runs may take hours, and be stopped
    sections = [partial(show_spread, runs=runs, title=title) for title, runs in repeats.scores(fitted).items()]
    training.save_with_report(fitted, settings, notes, succession, tables=tables, sections=sections)


def _characters_in(data: "TrainingData") -> int:
    return sum(map(len, chain(data.examples.texts, data.unlabelled, data.dev.texts if data.dev else [])))


def _compiling_on_two_cores(settings: Settings) -> AbstractContextManager:
    is_compact = settings.has_networks and settings.backbone in (None, "compact")
    if not is_compact or settings.device == "cuda" or most_threads() == 1 or place().workers > 1:
        return nullcontext()
    from khichdi_kernels.rehearsal import compiling_beside

    return compiling_beside()


def _values(given: str) -> list[tuple[str, Any]]:
    """The names and values that one --settings gives."""
    from khichdi.model.folders import open_classifier

    if Path(given).is_dir():
        found = open_classifier(given).origin.parameters.get("settings")
        if not found:
            raise InputError(f"the model in {given} has the default settings: give a folder that `khichdi tune` wrote")
        return list(found.items())
    pairs = [pair.split("=") for pair in given.split(",")]
    try:
        return [(name.strip(), float(value)) for name, value in pairs]
    except ValueError:
        raise InputError(f"--settings takes NAME=NUMBER or a model folder, not {given!r}") from None
