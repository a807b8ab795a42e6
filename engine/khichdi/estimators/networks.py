"""The neural member of a blend: teams of networks, whose scores are averaged."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import NO_LABEL, Examples
from khichdi.estimators.backbones import Backbone
from khichdi.evaluation.metrics import METRIC_TITLES, Confusion
from khichdi.models.heads import TaskHeads
from khichdi.models.network import Network
from khichdi.models.packed import Encoded
from khichdi.models.storage import restore_teams, round_as_stored, store_teams
from khichdi.models.tagged import TaggedEmbedder
from khichdi.models.tagger import Tags
from khichdi.options import DeviceName, Metric
from khichdi.training.checkpoints import Checkpoints
from khichdi.training.devices import choose_device
from khichdi.training.loop import seeded, train
from khichdi.training.losses import TaskLosses
from khichdi.training.method import Method
from khichdi.training.sharing import Team

Networks = list[Network[TaskHeads]]  # one for all tasks, or one for each


@dataclass(eq=False)
class NetworkBag:
    KIND: ClassVar[str] = "networks"

    teams: list[Networks]  # all with one vocabulary

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, classes of all tasks)"""
        sequences = self.teams[0][0].embedder.read(texts)
        return np.mean([team_scores(team, sequences) for team in self.teams], axis=0)

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        return self.teams[0][0].embedder.knows(words)

    def to(self, device: DeviceName) -> None:
        for network in chain.from_iterable(self.teams):
            network.to(choose_device(device))

    @property
    def tagger(self) -> Tags | None:
        embedder = self.teams[0][0].embedder
        return embedder.tagging.tagger if isinstance(embedder, TaggedEmbedder) else None

    @property
    def words(self) -> list[str]:
        embedder = self.teams[0][0].embedder
        return getattr(embedder.inner if isinstance(embedder, TaggedEmbedder) else embedder, "words", [])

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        description, arrays = store_teams(self.teams)
        return {"kind": self.KIND, **description}, arrays

    @classmethod
    def restore(cls, description: dict[str, Any], arrays: dict[str, NDArray]) -> Self:
        return cls(restore_teams(description, arrays))


@dataclass(frozen=True, kw_only=True)
class Coach:
    """Trains teams by one method."""

    method: Method
    metric: Metric
    device: str
    checkpoints: Checkpoints | None

    def train(
        self,
        backbone: Backbone,
        examples: Examples,
        sequences: Sequence[Encoded],
        *,
        seed: int,
        title: str | None,
        watched: Examples | None = None,
    ) -> tuple[Networks, list[dict[str, float]]]:
        """The networks; and each epoch's loss, and its scores on the watched rows."""
        method, plan = self.method, backbone.plan(len(sequences), self.method)
        groups = [examples.tasks] if method.sharing == "hard" else [[task] for task in examples.tasks]
        with seeded(seed):
            networks = backbone.networks(groups, sequences)
        team = Team(networks, TaskLosses(method, examples, plan.rate), method).to(self.device)
        watched_sequences = backbone.embedder.read(watched.texts) if watched else []

        def score() -> dict[str, float]:
            if not watched:
                return {}
            scores = _by_likeliest(team_scores(networks, watched_sequences), examples, watched, self.metric)
            if method.task_weights == "uncertainty":
                weights = zip(examples.tasks, team.losses.weights().tolist(), strict=True)
                scores |= {f"{task.name} weight": weight for task, weight in weights}
            return scores

        history = train(
            team,
            lambda rows: team.loss([sequences[row] for row in rows], examples.targets[rows]),
            rows=len(sequences),
            plan=plan,
            seed=seed,
            score=score,
            title=title,
            checkpoints=self.checkpoints,
        )
        round_as_stored(team.cpu())
        return networks, history


def team_scores(team: Networks, sequences: Sequence[Encoded]) -> NDArray[np.float32]:
    """(sequences, classes of all tasks)"""
    return np.concatenate([network.head.scores(network.logits(sequences)).numpy() for network in team], axis=1)


def _by_likeliest(scores: NDArray, trained: Examples, watched: Examples, metric: Metric) -> dict[str, float]:
    results: dict[str, float] = {}
    for at, task in enumerate(watched.tasks):
        rows = watched.targets[:, at] != NO_LABEL
        answers = scores[rows, trained.columns_of(at)].argmax(1)
        confusion = Confusion.of(watched.targets[rows, at], answers, len(task.labels))
        results |= {f"{task.name} {METRIC_TITLES[each]}": confusion.score(each) for each in ("accuracy", metric)}
    return results
