"""Training several times, to see how much a score owes to the split and to the seed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from khichdi.data.examples import Examples
from khichdi.data.tasks import NO_LABEL
from khichdi.errors import InputError
from khichdi.evaluation.scorecard import Scorecard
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
    test: Examples | None = None  # kept out of `data`, so that no fit sees it

    def check(self) -> None:
        """Before any training, which may take hours."""
        if self.folds:
            self._check_folds()
        elif self.seeds > 1 and not self.data.dev and not self.test:
            if not self.data.examples.has_labels:
                raise InputError("--seeds needs labelled rows to score on: give --dev")
            if not self._is_new().any():
                raise InputError("--seeds needs rows that the starting model was not trained on: give --dev")

    def warnings(self) -> Iterator[str]:
        if not self.test:
            return
        used = {*self.data.examples.texts, *self.data.unlabelled, *(self.data.dev.texts if self.data.dev else ())}
        is_used = np.array([text in used for text in self.test.texts]) | seen_by(self.data.source, self.test.texts)
        if is_used.any():
            yield (
                f"Training sees {is_used.sum():,} of the {len(is_used):,} texts of --test, so those scores may be "
                "too high: `khichdi audit --test` lists them"
            )

    def scores(self, fitted: Fitted) -> dict[str, list[list[Scorecard]]]:
        """By a table's title, each run's cards. With no folds, `fitted` is the first run."""
        if self.folds:
            title = f"{self._count_folds()}-fold cross-validation"
            if self.seeds > 1:
                title += f", with each of {self.seeds} seeds"
            return {title: [cards for settings in self._seeded() for cards in self._cross_validated(settings)]}
        on_held_out, on_test = [], []
        for run in self._runs(fitted):
            on_held_out.append(run.scorecards)
            if self.test:
                on_test.append(scorecards(run.model, self.test, "test"))
        tables = {}
        if self.seeds > 1:
            tables[f"{self.seeds} seeds, scored as above"] = on_held_out
        if self.test:
            seeds = f"{self.seeds} seeds" if self.seeds > 1 else "1 seed"
            tables[f"{seeds}, on {len(self.test.texts):,} test rows"] = on_test
        return tables

    def _seeded(self) -> list[Settings]:
        return [replace(self.settings, seed=(self.settings.seed + step) % 2**32) for step in range(self.seeds)]

    def _runs(self, first: Fitted) -> Iterator[Fitted]:
        yield first
        for settings in self._seeded()[1:]:
            note(f"Training with seed {settings.seed}")
            yield fit_classifier(self.data, settings, _QUIET)

    def _check_folds(self) -> None:
        rows = self.data.examples
        if self.test:
            raise InputError("--folds scores on parts of the training rows, not on --test: give one of the two")
        if not rows.has_labels:
            raise InputError("--folds needs labelled rows to hold out")
        if not self._is_new().any():
            raise InputError("--folds needs labelled rows to hold out, and the starting model was trained on all these")
        found = self._count_folds()
        if found == self.folds:
            return
        if not rows.grouped_by:
            units = "groups" if rows.groups else "different labelled texts"
            raise InputError(f"{self.folds} folds need as many {units}, and there are {found}: give fewer --folds")
        note(f"There are only {found} groups, and so {found} folds. With --no-group there are {self.folds}")

    def _is_new(self) -> np.ndarray:
        """For each row, whether it has a label, and is new to the starting model."""
        rows = self.data.examples
        return (rows.targets != NO_LABEL).any(1) & ~seen_by(self.data.source, rows.texts)

    def _count_folds(self) -> int:
        return int(self._folds(self.settings).max()) + 1

    def _folds(self, settings: Settings) -> np.ndarray:
        """A row that cannot be scored is in no fold."""
        rows = self.data.examples
        labelled = np.flatnonzero(self._is_new())
        folds = np.full(len(rows.texts), -1)
        folds[labelled] = folds_of(rows.subset(labelled), settings, self.folds or 1)
        return folds

    def _cross_validated(self, settings: Settings) -> Iterator[list[Scorecard]]:
        """Each fold is new to the whole model: to its calibration and its word vectors too."""
        rows = self.data.examples
        folds = self._folds(settings)
        count = folds.max() + 1
        seed = f", seed {settings.seed}" if self.seeds > 1 else ""
        for fold in range(count):
            note(f"Training without fold {fold + 1} of {count}{seed}")
            held = rows.subset(np.flatnonzero(folds == fold))
            texts = set(held.texts)
            groups = set(held.groups) - {""}
            is_akin = np.isin(rows.groups, list(groups)) if groups else np.array([text in texts for text in rows.texts])
            is_kept = np.where(folds < 0, ~is_akin, folds != fold)
            kept = rows.subset(np.flatnonzero(is_kept))
            raw = [text for text in self.data.unlabelled if text not in texts]
            model = fit_classifier(replace(self.data, examples=kept, unlabelled=raw), settings, _QUIET).model
            yield scorecards(model, held, "held-out")
