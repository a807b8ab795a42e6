"""Training a blend: its members, their scores on rows that they did not see, then each task's output."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.console import note
from khichdi.data.examples import NO_LABEL, Examples, list_some
from khichdi.data.folds import assign_folds
from khichdi.errors import InputError
from khichdi.estimators.blend import Blend, Member, Output, score_with
from khichdi.estimators.outputs import OutputFitter, Scored
from khichdi.estimators.settings import NetworkSettings, split_settings
from khichdi.evaluation.scorecard import Scorecard
from khichdi.ngrams.training import NgramSettings, train_ngrams
from khichdi.options import DeviceName, Metric
from khichdi.text.tokens import sentences_of
from khichdi.training.devices import choose_device
from khichdi.training.method import Method

if TYPE_CHECKING:  # these import torch, which the fast preset does without
    from khichdi.estimators.backbones import Backbone
    from khichdi.estimators.networks import Coach
    from khichdi.models.packed import Encoded
    from khichdi.models.tagged import Tagging

FOLDS = 5
_USUAL_OVERLAP = 0.1
_ROWS_FOR_A_TENTH = 2500  # to be enough for calibration


class TrainedMember(NamedTuple):
    member: Member
    held_out: NDArray[np.float32]  # (rows, classes of all tasks): each row's scores with its fold left out


class Trained(NamedTuple):
    blend: Blend
    scorecards: list[Scorecard]  # on the dev rows, or else by cross-validation
    history: Sequence[dict[str, float]] = ()  # of a lone network: each epoch's loss and dev scores


@dataclass(kw_only=True)
class Trainer:
    examples: Examples
    dev: Examples | None = None
    unlabelled: Sequence[str] = ()
    metric: Metric = "macro-f1"
    seed: int = 0
    device: DeviceName = "auto"
    verbose: bool = False
    method: Method = field(default_factory=Method)
    tagging: "Tagging | None" = None
    checkpoints: Path | None = None  # the folder for them
    warn: Callable[[str], None] = note  # for what shows only once training has begun
    folds: NDArray[np.int64] = field(init=False)
    _dev_source: str = field(init=False, default="dev")

    def __post_init__(self) -> None:
        is_labelled = (self.examples.targets != NO_LABEL).any(1)
        self.unlabelled = [*self.unlabelled, *self.examples.subset(np.flatnonzero(~is_labelled)).texts]
        for task in self.examples.tasks:
            if len(task.labels) < 2:
                found = f"only the one class {task.labels[0]!r}" if task.labels else "no labelled row"
                raise InputError(f"{task.name} has {found}, and training needs at least two classes")
        self._check_dev()
        self.examples = self.examples.subset(np.flatnonzero(is_labelled))
        self.folds = assign_folds(self.examples.texts, self.examples.targets, FOLDS, self.seed)
        if not self.folds.any():
            raise InputError("every row has the same text, so there is nothing to learn: is it the right column?")
        self.method.fixed_weights(self.examples.tasks)
        if self.method.backbone and not self.dev:
            self._hold_out_dev()
        for at, task in enumerate(self.examples.tasks if self.method.backbone else []):
            if not all(rows and rows.counts(at)[: len(task.labels)].any() for rows in (self.examples, self.dev)):
                raise InputError(f"a backbone needs {task.name} labels to train on and in the {self._dev_source} rows")

    def notes(self) -> Iterator[str]:
        if self.method.sharing != "hard" and len(self.examples.tasks) == 1:
            yield "There is one task, so sharing changes nothing"
        yield from self.method.unused()
        for at, task in enumerate(self.examples.tasks):
            counts = zip(task.labels, self.examples.counts(at), strict=True)
            if rare := [f"{label!r} ({count})" for label, count in counts if count < FOLDS]:
                yield f"{task.name} has too few rows to learn or score {list_some(rare)}"
        if self.dev:
            copies = sum(map(set(self.examples.texts).__contains__, self.dev.texts))
            if copies > _USUAL_OVERLAP * len(self.dev.texts):
                yield f"{copies:,} of {len(self.dev.texts):,} dev texts occur in training, which flatters the scores"

    def chosen(self) -> dict[str, Any]:
        """The options for networks that were given, as `Classifier`'s parameters."""
        return self.method.chosen() | ({"tags": self.tagging.mode} if self.tagging else {})

    def train(self, preset: str, settings: Mapping[str, Any]) -> Trained:
        ngram_settings, network_settings = split_settings(settings)
        if preset == "fast" and (chosen := self.chosen()):
            raise InputError(f"the fast preset has no network, so it has no use for {' or '.join(chosen)}")
        if self.method.backbone:
            return self._alone(network_settings, settings)
        members = [self.ngrams(ngram_settings)]
        if preset == "default":
            members.append(self.networks(network_settings))
        return self.blend(members, settings)

    def ngrams(self, settings: NgramSettings) -> TrainedMember:
        if self.verbose:
            note(f"Training the linear model on {len(self.folds):,} rows")
        return TrainedMember(*train_ngrams(self.examples, self.folds, settings, seed=self.seed))

    def networks(self, settings: NetworkSettings) -> TrainedMember:
        """A team for each fold, trained without it."""
        from khichdi.estimators.networks import NetworkBag, team_scores

        backbone, sequences = self._backbone(settings)
        coach = self._coach(settings, sequences)
        held_out = np.zeros((len(sequences), sum(len(task.labels) for task in self.examples.tasks)), np.float32)
        teams, count = [], self.folds.max() + 1
        for fold in range(count):
            kept, held = np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)
            team, _ = coach.train(
                backbone,
                self.examples.subset(kept),
                [sequences[row] for row in kept],
                seed=int(np.random.default_rng([self.seed, fold]).integers(2**32)),
                title=f"Network {fold + 1} of {count}," if self.verbose else None,
            )
            held_out[held] = team_scores(team, [sequences[row] for row in held])
            teams.append(team)
        return TrainedMember(NetworkBag(teams), held_out)

    def blend(self, trained: Sequence[TrainedMember], settings: Mapping[str, Any]) -> Trained:
        members = [each.member for each in trained]
        held_out = Scored(self.examples, np.stack([each.held_out for each in trained], axis=1), "cross-validated")
        dev = Scored(self.dev, score_with(members, self.dev.texts), "dev") if self.dev else None
        return self._finish(members, held_out, self.folds, dev, settings)

    def _alone(self, network_settings: NetworkSettings, settings: Mapping[str, Any]) -> Trained:
        """One team, with no linear model. Five would cost too much, so the dev rows calibrate it."""
        from khichdi.estimators.networks import NetworkBag

        assert self.dev
        backbone, sequences = self._backbone(network_settings)
        coach = self._coach(network_settings, sequences)
        title = "Training," if self.verbose else None
        team, history = coach.train(backbone, self.examples, sequences, seed=self.seed, title=title, watched=self.dev)
        members: list[Member] = [NetworkBag([team])]
        held_out = Scored(self.dev, score_with(members, self.dev.texts), self._dev_source)
        folds = assign_folds(self.dev.texts, self.dev.targets, FOLDS, self.seed)
        return self._finish(members, held_out, folds, None, settings)._replace(history=history)

    @property
    def _is_alone(self) -> bool:
        """Whether the model is one member, whose scores are logits already."""
        return bool(self.method.backbone)

    def _finish(
        self, members: list[Member], held_out: Scored, folds: NDArray, dev: Scored | None, settings: Mapping[str, Any]
    ) -> Trained:
        fitter = OutputFitter(
            training=self.examples,
            held_out=held_out,
            folds=folds,
            metric=self.metric,
            seed=self.seed,
            is_lone_network=self._is_alone,
        )
        outputs, scorecards = zip(*(fitter.fit(at, dev) for at in range(len(self.examples.tasks))), strict=True)
        return Trained(self._blend_of(members, list(outputs), settings), list(scorecards))

    def _blend_of(self, members: list[Member], outputs: list[Output], settings: Mapping[str, Any]) -> Blend:
        checked = {name: value for part in split_settings(settings) for name, value in asdict(part).items()}
        training = {
            "preset": "default" if self._is_alone or len(members) > 1 else "fast",
            "metric": self.metric,
            "random_state": self.seed,
            "settings": {name: checked[name] for name in settings} or None,
            **self.chosen(),
        }
        return Blend(members, outputs, self.examples.text_column, training, is_keyed=len(outputs) > 1)

    def _coach(self, settings: NetworkSettings, sequences: Sequence["Encoded"]) -> "Coach":
        from khichdi.estimators.networks import Coach
        from khichdi.training.checkpoints import Checkpoints

        checkpoints = None
        if self.checkpoints:
            rows = [[each.texts, each.targets.tolist()] for each in (self.examples, self.dev) if each]
            identity = [rows, self.chosen(), self.metric, settings.dropout]
            if self.tagging:  # another tagger reads the same rows otherwise
                identity.append([zlib.crc32(sequence.pieces.tobytes()) for sequence in sequences])
            checkpoints = Checkpoints(self.checkpoints, identity)
        return Coach(method=self.method, metric=self.metric, device=choose_device(self.device), checkpoints=checkpoints)

    def _backbone(self, settings: NetworkSettings) -> tuple["Backbone", list["Encoded"]]:
        """The backbone, and the training texts as it reads them."""
        from khichdi.estimators.backbones import start_from

        sentences = sentences_of(self.examples.texts)
        backbone = start_from(self.method, sentences + sentences_of(self.unlabelled), settings, self.seed, self.verbose)
        if self.tagging:
            backbone.add_tags(self.tagging, sentences)
        sequences = backbone.embedder.read(self.examples.texts)
        for warning in backbone.warnings(sentences, sequences):
            self.warn(warning)
        return backbone, sequences

    def _check_dev(self) -> None:
        tasks = enumerate(self.examples.tasks)
        if self.dev and not any(self.dev.counts(at)[: len(task.labels)].any() for at, task in tasks):
            raise InputError("no dev row has a label that training has: are they spelled alike, and of one type?")

    def _hold_out_dev(self) -> None:
        parts = FOLDS if len(self.folds) < _ROWS_FOR_A_TENTH else 2 * FOLDS
        is_held = assign_folds(self.examples.texts, self.examples.targets, parts, self.seed) == 0
        for targets in self.examples.targets.T:  # every class must be trained on
            is_held &= np.isin(targets, targets[~is_held]) | (targets == NO_LABEL)
        self.dev, self._dev_source = self.examples.subset(np.flatnonzero(is_held)), "held-out"
        self.examples, self.folds = self.examples.subset(np.flatnonzero(~is_held)), self.folds[~is_held]
