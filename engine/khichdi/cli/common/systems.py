"""What `evaluate` and `compare` score: a model, or a file of any system's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from khichdi.cli.common.options import open_on
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import DeviceName, Layout

if TYPE_CHECKING:
    from khichdi.data.answers import ByTask
    from khichdi.data.examples import Examples
    from khichdi.data.predicted.file import PredictionFile
    from khichdi.evaluation.systems import System
    from khichdi.model.model import Model

    Opened = Model | PredictionFile

SYSTEM = "A model folder, ready:abuse, or a file of any system's predictions."
for_predictions = partial(Option, rich_help_panel="A file of predictions")
IdOption = Annotated[
    str | None, for_predictions("--id", metavar="COL", help="Match rows by this column. By default by their text.")
]
MapPredOption = Annotated[
    list[str] | None, for_predictions("--map-pred", metavar="OLD=NEW", help="Rename a predicted label, as --map does.")
]
SetsOption = Annotated[
    bool | None, for_predictions("--multi-label/--no-multi-label", help="Whether a row may have several labels.")
]


@dataclass(frozen=True)
class ScoringOptions:
    """The options that say how to read the labelled rows, and the predictions for them."""

    files: Sequence[Path]
    layout: Layout
    text: str | None
    labels: Sequence[str]
    renames: Sequence[str] | None
    multi_label: bool | None
    id_column: str | None
    predicted_renames: Sequence[str] | None

    def opened(
        self, path: Path, columns: Sequence[str] | None, flag: str, device: DeviceName
    ) -> "Model | PredictionFile":
        from khichdi.data.labels.spelling import LabelMap
        from khichdi.data.predicted.file import PredictionFile
        from khichdi.tables.files import STANDARD_STREAM

        if not is_predictions(path):
            if columns:
                raise InputError(f"{flag} is for a file of predictions, and {path} is a model")
            return open_on(device, path)
        if self.files[0].is_dir():
            raise InputError(f"{self.files[0]} is a folder: a model comes first, and the labelled rows last")
        if path == STANDARD_STREAM and path in self.files:
            raise InputError("standard input can be read only once: give the predictions or the labels as a file")
        return PredictionFile(
            path,
            layout=self.layout if path in self.files else Layout(repair=self.layout.repair),
            columns=columns or (),
            flag=flag,
            id_column=self.id_column,
            renames=LabelMap.parse(self.predicted_renames),
            has_labels=list(self.files) == [path],
        )

    def rows(self, systems: Sequence["Model | PredictionFile"], kept: Sequence[str] = ()) -> "Examples":
        """For the models' tasks. With no model, the tasks are the label columns, as in training."""
        from khichdi.data.combined_tasks import combined_tasks
        from khichdi.data.labels.spelling import LabelMap
        from khichdi.data.merging import scoring_rows, training_rows
        from khichdi.data.predicted.file import USUAL_ID, PredictionFile, says_predicted
        from khichdi.data.sources import sources_of

        files = [system for system in systems if isinstance(system, PredictionFile)]
        models = [system for system in systems if not isinstance(system, PredictionFile)]
        if not files and (self.id_column or self.predicted_renames or self.multi_label):
            raise InputError("--id, --map-pred and --multi-label are for a file of predictions: leave them out")
        label_map = LabelMap.parse(self.renames)
        sources = sources_of(self.files, "test", self.layout, text=self.text, labels=self.labels, label_map=label_map)
        if files:
            kept = [*kept, self.id_column or USUAL_ID]
        if models:
            tasks = combined_tasks([model.tasks for model in models])
            rows = scoring_rows(sources, tasks, models[0].origin.text_column, kept, keep_new_labels=len(systems) > 1)
        else:
            answered = [name for file in files for name in file.task_names]
            sources = [
                source if source.labels else replace(source, usual_labels=source.having(answered)) for source in sources
            ]
            rows = training_rows(sources, several_tasks=len(self.labels) > 1, multi_label=self.multi_label, kept=kept)
            guessed = [task.name for task in rows.tasks if says_predicted(task.name)]
            if guessed and not self.labels:
                raise InputError(
                    f"{sources[0].name}: column {guessed[0]!r} holds predictions: give --label the true ones"
                )
        note(*rows.notes)
        if not rows.has_labels:
            raise InputError(f"{sources[0].name} has no labelled row")
        return rows


def is_predictions(path: Path) -> bool:
    from khichdi.tables.files import STANDARD_STREAM, suffix_of
    from khichdi.tables.reading import FORMATS

    is_in_a_model = path.name == "model.json" or path.suffix == ".safetensors"
    is_file = path == STANDARD_STREAM or path.exists() or suffix_of(path) in FORMATS
    return is_file and not (path.is_dir() or is_in_a_model)


def in_the_same_labels(paths: Sequence[Path], opened: Sequence["Opened"]) -> list["Opened"]:
    """Filters that differ only in their names for the harmful and the harmless class take those of the first."""
    from khichdi.model.model import Model
    from khichdi.model.renaming import named_like

    first = next((system for system in opened if isinstance(system, Model)), None)
    alike = []
    for path, system in zip(paths, opened, strict=True):
        renamed = named_like(first, system) if first and isinstance(system, Model) else None
        if renamed:
            note(f"{path}: its harmful and its harmless class go by the first model's names")
        alike.append(renamed or system)
    return alike


def with_base_rate(paths: Sequence[Path], opened: Sequence["Opened"], base_rate: str) -> list["Opened"]:
    """A file of predictions, and a model with a threshold, have their cut-off already."""
    from khichdi.model.base_rates import with_written_base_rate
    from khichdi.model.model import Model

    adjusted: list[Opened] = []
    settled = []
    for path, system in zip(paths, opened, strict=True):
        if isinstance(system, Model) and not system.thresholds:
            system = with_written_base_rate(system, base_rate)
        else:
            settled.append(str(path))
        adjusted.append(system)
    if len(settled) == len(opened):
        raise InputError("--base-rate needs a model that has no threshold: leave it out")
    if settled:
        note(f"--base-rate does not apply to a file of predictions or a model with a threshold: {', '.join(settled)}")
    return adjusted


def system_of(path: Path, opened: "Model | PredictionFile") -> "System":
    from khichdi.data.answers import for_tasks_of
    from khichdi.data.predicted.file import PredictionFile
    from khichdi.evaluation.systems import Labelled, ModelSystem, OtherSystem
    from khichdi.reports.naming import name_model
    from khichdi.tables.files import name_of

    if not isinstance(opened, PredictionFile):
        return ModelSystem(name_model(path, opened), opened, called=f"the model {path}")
    name = name_of(path)

    def answers(labelled: Labelled) -> "ByTask":
        rows, truth = labelled
        found = for_tasks_of(truth, opened.answers(rows, truth), name)
        note(*opened.notes, *(f"{name} does not predict {task}" for task in truth if task not in found))
        return found

    return OtherSystem(f"Predictions: {name}.", answers)
