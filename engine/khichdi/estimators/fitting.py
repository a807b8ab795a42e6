"""Training a blend: its members by cross-validation, then each task's calibration and decision."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.console import note
from khichdi.data.examples import NO_LABEL, Examples, list_some
from khichdi.data.folds import assign_folds
from khichdi.errors import InputError
from khichdi.estimators.blend import Answers, Blend, Member, Output, score_with
from khichdi.estimators.calibration import Calibration
from khichdi.estimators.decisions import Decision
from khichdi.estimators.settings import NetworkSettings, split_settings
from khichdi.evaluation.scorecard import Scorecard
from khichdi.ngrams.training import NgramSettings, train_ngrams
from khichdi.options import DeviceName, Metric
from khichdi.training.devices import choose_device

FOLDS = 5
_USUAL_OVERLAP = 0.1
_MOST_CALIBRATION_ROWS = 50_000


class TrainedMember(NamedTuple):
    member: Member
    held_out: NDArray[np.float32]  # (rows, classes of all tasks): each row's scores with its fold left out


class Trained(NamedTuple):
    blend: Blend
    scorecards: list[Scorecard]  # on the dev rows, or else by cross-validation


@dataclass(kw_only=True)
class Trainer:
    examples: Examples
    dev: Examples | None = None
    unlabelled: Sequence[str] = ()
    metric: Metric = "macro-f1"
    seed: int = 0
    device: DeviceName = "auto"
    verbose: bool = False
    folds: NDArray[np.int64] = field(init=False)

    def __post_init__(self) -> None:
        is_labelled = (self.examples.targets != NO_LABEL).any(1)
        self.unlabelled = [*self.unlabelled, *self.examples.subset(np.flatnonzero(~is_labelled)).texts]
        for task in self.examples.tasks:
            if len(task.labels) < 2:
                found = f"only the one class {task.labels[0]!r}" if task.labels else "no labelled row"
                raise InputError(f"{task.name} has {found}, and training needs at least two classes")
        if self.dev and not any(
            self.dev.counts(at)[: len(task.labels)].any() for at, task in enumerate(self.examples.tasks)
        ):
            raise InputError("no dev row has a label that training has: are they spelled alike, and of one type?")
        self.examples = self.examples.subset(np.flatnonzero(is_labelled))
        self.folds = assign_folds(self.examples.texts, self.examples.targets, FOLDS, self.seed)
        if not self.folds.any():
            raise InputError("every row has the same text, so there is nothing to learn: is it the right column?")

    def notes(self) -> Iterator[str]:
        for at, task in enumerate(self.examples.tasks):
            counts = zip(task.labels, self.examples.counts(at), strict=True)
            if rare := [f"{label!r} ({count})" for label, count in counts if count < FOLDS]:
                yield f"{task.name} has too few rows to learn or score {list_some(rare)}"
        if self.dev:
            copies = sum(map(set(self.examples.texts).__contains__, self.dev.texts))
            if copies > _USUAL_OVERLAP * len(self.dev.texts):
                yield f"{copies:,} of {len(self.dev.texts):,} dev texts occur in training, which flatters the scores"

    def train(self, preset: str, settings: Mapping[str, Any]) -> Trained:
        ngram_settings, network_settings = split_settings(settings)
        members = [self.ngrams(ngram_settings)]
        if preset == "default":
            members.append(self.networks(network_settings))
        checked = asdict(ngram_settings) | asdict(network_settings)
        return self.blend(members, {name: checked[name] for name in settings})

    def ngrams(self, settings: NgramSettings) -> TrainedMember:
        if self.verbose:
            note(f"Training the linear model on {len(self.folds):,} rows")
        threads = min(os.cpu_count() or 1, 4)  # each holds its own copy of the weights
        return TrainedMember(*train_ngrams(self.examples, self.folds, settings, seed=self.seed, threads=threads))

    def networks(self, settings: NetworkSettings) -> TrainedMember:
        from khichdi.estimators.networks import train_networks

        device = choose_device(self.device)
        return TrainedMember(
            *train_networks(
                self.examples,
                self.unlabelled,
                self.folds,
                settings,
                seed=self.seed,
                device=device,
                verbose=self.verbose,
            )
        )

    def blend(self, trained: Sequence[TrainedMember], settings: Mapping[str, Any]) -> Trained:
        members = [each.member for each in trained]
        scores = np.stack([each.held_out for each in trained], axis=1)
        dev_scores = score_with(members, self.dev.texts if self.dev else [])
        outputs, scorecards = zip(
            *(self._output(at, scores, dev_scores) for at in range(len(self.examples.tasks))), strict=True
        )
        training = {
            "preset": "fast" if len(members) == 1 else "default",
            "metric": self.metric,
            "random_state": self.seed,
            "settings": dict(settings) or None,
        }
        blend = Blend(members, list(outputs), self.examples.text_column, training, is_keyed=len(outputs) > 1)
        return Trained(blend, list(scorecards))

    def _output(self, at: int, scores: NDArray, dev_scores: NDArray) -> tuple[Output, Scorecard]:
        """A task's output, and its scores on rows that neither the members nor the calibration had seen."""
        task, targets = self.examples.tasks[at], self.examples.targets[:, at]
        start = sum(len(each.labels) for each in self.examples.tasks[:at])
        own = slice(start, start + len(task.labels))
        labelled = np.random.default_rng(self.seed).permutation(np.flatnonzero(targets != NO_LABEL))

        def calibrate(rows: NDArray[np.int64]) -> Calibration:
            rows = (rows if len(rows) else labelled)[:_MOST_CALIBRATION_ROWS]
            return Calibration.fit(scores[rows], targets[rows], own)

        def output_of(calibration: Calibration) -> Output:
            return Output(task, calibration, Decision.fit(calibration.probabilities(scores[labelled]), self.metric))

        output, majority = output_of(calibrate(labelled)), int(self.examples.counts(at).argmax())
        if self.dev and (self.dev.targets[:, at] != NO_LABEL).any():
            scorecard = Scorecard.of(self.dev, at, *output.answer(dev_scores), majority=majority, source="dev")
            known = np.isin(self.dev.targets[:, at], range(len(task.labels)))
            return output_of(output.calibration.adjusted(dev_scores[known], self.dev.targets[known, at])), scorecard
        probabilities = np.empty((len(targets), len(task.labels)), np.float32)
        for fold in np.unique(self.folds):
            others = labelled[self.folds[labelled] != fold]
            probabilities[self.folds == fold] = calibrate(others).probabilities(scores[self.folds == fold])
        answers = Answers(output.decision(probabilities), probabilities)
        return output, Scorecard.of(self.examples, at, *answers, majority=majority, source="cross-validated")
