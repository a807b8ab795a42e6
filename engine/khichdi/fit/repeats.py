"""Training several times, to see how much a score owes to the split and to the seed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from khichdi.data.tasks import NO_LABEL
from khichdi.errors import InputError
from khichdi.evaluation.set_scorecard import Card
from khichdi.evaluation.systems import scorecards
from khichdi.fit.classifier import Fitted, fit_classifier
from khichdi.fit.data import TrainingData, folds_of, seen_by
from khichdi.fit.run import Run
from khichdi.runtime.console import note
from khichdi.settings import Settings

_QUIET = Run(warn=lambda _: None)  # training on all rows has given the warnings


@dataclass(frozen=True)
class Repeats:
    data: TrainingData
    settings: Settings
    folds: int | None
    seeds: int

    def check(self) -> None:
        """Before any training, which may take hours."""
        if self.folds and not self.data.examples.has_labels:
            raise InputError("--folds needs labelled rows to hold out")
        if self.seeds > 1 and not (self.data.examples.has_labels or self.data.dev):
            raise InputError("--seeds needs labelled rows to score on: give --dev")
        if self.folds and not self._is_new().any():
            raise InputError("--folds needs labelled rows to hold out, and the starting model was trained on all these")
        if self.seeds > 1 and not self._is_new().any() and not self.data.dev:
            raise InputError("--seeds needs rows that the starting model was not trained on: give --dev")
        if not self.folds or (found := self._count_folds()) == self.folds:
            return
        if not self.data.examples.grouped_by:
            units = "groups" if self.data.examples.groups else "different labelled texts"
            raise InputError(f"{self.folds} folds need as many {units}, and there are {found}: give fewer --folds")
        note(f"There are only {found} groups, and so {found} folds. With --no-group there are {self.folds}")

    @property
    def title(self) -> str:
        seeds = f"{self.seeds} seeds" * (self.seeds > 1)
        if self.folds:
            return f"{self._count_folds()}-fold cross-validation" + f", with each of {seeds}" * bool(seeds)
        return f"{seeds}, scored as above"

    def scores(self, fitted: Fitted) -> list[list[Card]]:
        """Each run's. With no folds, `fitted` is the first run."""
        runs: list[list[Card]] = []
        for step in range(self.seeds):
            settings = replace(self.settings, seed=(self.settings.seed + step) % 2**32)
            if self.folds:
                runs += self._cross_validated(settings)
            elif step:
                note(f"Training with seed {settings.seed}")
                runs.append(fit_classifier(self.data, settings, _QUIET).scorecards)
        return runs if self.folds else [fitted.scorecards, *runs]

    def _is_new(self) -> np.ndarray:
        """For each row, whether it has a label, and is new to the starting model."""
        rows = self.data.examples
        return (rows.targets != NO_LABEL).any(1) & ~seen_by(self.data.source, rows.texts)

    def _count_folds(self) -> int:
        return int(self._folds(self.settings).max()) + 1

    def _folds(self, settings: Settings) -> np.ndarray:
        """A row that cannot be scored is in no fold."""
        rows = self.data.examples
        labelled, folds = np.flatnonzero(self._is_new()), np.full(len(rows.texts), -1)
        folds[labelled] = folds_of(rows.subset(labelled), settings, self.folds or 1)
        return folds

    def _cross_validated(self, settings: Settings) -> Iterator[list[Card]]:
        """Each fold is new to the whole model: to its calibration and its word vectors too."""
        rows, folds = self.data.examples, self._folds(settings)
        for fold in range(folds.max() + 1):
            note(
                f"Training without fold {fold + 1} of {folds.max() + 1}" + f", seed {settings.seed}" * (self.seeds > 1)
            )
            held = rows.subset(np.flatnonzero(folds == fold))
            texts, groups = set(held.texts), set(held.groups) - {""}
            is_akin = np.isin(rows.groups, list(groups)) if groups else [text in texts for text in rows.texts]
            kept = rows.subset(np.flatnonzero(np.where(folds < 0, ~np.array(is_akin), folds != fold)))
            raw = [text for text in self.data.unlabelled if text not in texts]
            model = fit_classifier(replace(self.data, examples=kept, unlabelled=raw), settings, _QUIET).model
            yield scorecards(model, held, "held-out")
