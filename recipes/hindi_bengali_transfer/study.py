"""Several runs of a variant, kept on disk as they finish so that a long study can resume."""

from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np

from khichdi.evaluation.metrics import Confusion
from khichdi.runtime.console import note
from khichdi.runtime.workers import by_leader
from khichdi.storage.folder import check_can_write
from khichdi.storage.progress import Progress, fingerprint_of
from recipes.hindi_bengali_transfer.backbone import train_backbone
from recipes.hindi_bengali_transfer.experiment import Experiment, Outcome
from recipes.hindi_bengali_transfer.languages import Languages
from recipes.hindi_bengali_transfer.settings import Variant

METRICS = {"accuracy": "accuracy", "macro_f1": "macro F1"}


@dataclass(frozen=True)
class Study:
    variant: Variant
    folder: Path  # holds the first run's models
    runs: list[dict[str, Outcome]]

    def by_epoch(self, model: str, metric: str) -> list[list[float]]:
        """(runs, epochs)"""
        return [[epoch[metric] for epoch in run[model]["epochs"]] for run in self.runs]

    def score(self, model: str, metric: str) -> tuple[float, float | None]:
        """The last epoch's mean, and its standard deviation if there are several runs."""
        scores = [epochs[-1] for epochs in self.by_epoch(model, metric)]
        return mean(scores), stdev(scores) if len(scores) > 1 else None

    def confusions(self, model: str) -> list[Confusion]:
        return [Confusion(np.array(run[model]["confusion"])) for run in self.runs]

    def summary(self, model: str) -> dict[str, Any]:
        summary: dict[str, Any] = {}
        for metric in METRICS:
            summary[metric], summary[f"{metric}_sd"] = self.score(model, metric)
        return summary | {"runs": [run[model] for run in self.runs]}


def run_study(
    variant: Variant, languages: Languages, *, seeds: range, folder: Path, device: str, resumable: bool
) -> Study:
    for model in variant.models:
        check_can_write(folder / model)
    runs = []
    fingerprint = fingerprint_of(variant, languages, seeds[0], device)
    options = {"first seed": seeds[0], "device": device, "control": variant.control, "scored on": languages.scored_on}
    for number, seed in enumerate(seeds, start=1):
        title = f"{variant.name}, seed {seed} (run {number} of {len(seeds)})"
        save_in = folder if number == 1 else None
        progress = Progress(folder / f"seed-{seed}.json", fingerprint, variant.options() | options)
        has_models = not save_in or all((save_in / model).is_dir() for model in variant.models)
        earlier = progress.load("outcomes") if resumable and has_models else None
        if earlier:
            note(f"{title}: already done")
            runs.append(earlier)
            continue
        note(title)
        if save_in:
            _drop_stale_records(progress)
        experiment = Experiment(variant, seed, device)
        if variant.backbone:
            runs.append(train_backbone(experiment, languages, save_in, folder / "checkpoints"))
        else:
            runs.append(experiment.train_all(languages, save_in))
        if resumable:
            progress.save(outcomes=runs[-1])
    return Study(variant, folder, runs)


@by_leader
def _drop_stale_records(first: Progress) -> None:
    """Those that describe the models that are about to be replaced, even by a run that keeps no record itself."""
    for path in first.path.parent.glob("seed-*.json"):
        if path == first.path or replace(first, path=path).changes():
            path.unlink()
