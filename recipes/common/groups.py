"""Records that differ only in their seed, and paired comparisons between such groups."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.evaluation.metrics import Confusion
from khichdi.evaluation.paired import Difference, paired_difference, resampled_scores
from khichdi.settings import Loss, Metric, Sharing
from recipes.common.cells import Cell, Record, Study
from recipes.common.names import NO_TAGS, short_name


class Key(NamedTuple):
    data: str
    backbone: str
    options: str  # all else that differs from the defaults
    loss: str
    sharing: str
    tags: str

    @classmethod
    def of(cls, cell: Cell) -> "Key":
        settings = cell.settings
        options = {name: value for name, value in settings.options().items() if name not in cls._fields}
        sharing: str = settings.sharing
        if "penalty" in options:
            sharing += f" {options.pop('penalty'):g}"
        listed = "searched" if cell.is_searched else ", ".join(f"{name} {value}" for name, value in options.items())
        return cls(
            data=cell.data,
            backbone=str(settings.backbone),
            options=listed,
            loss=str(settings.loss),
            sharing=sharing,
            tags=cell.tags,
        )

    @property
    def backbone_title(self) -> str:
        return short_name(self.backbone) + (f" ({self.options})" if self.options else "")

    def order(self) -> tuple:
        loss = get_args(Loss).index(self.loss)
        sharing = get_args(Sharing).index(self.sharing.split()[0])
        return *self[:3], loss, sharing, self.sharing, self.tags != NO_TAGS, self.tags


@dataclass(frozen=True)
class Group:
    key: Key
    records: list[Record]  # by seed
    rows: Examples  # that they were scored on
    metric: Metric

    @property
    def seeds(self) -> list[int]:
        return [record.cell.seed for record in self.records]

    def confusions(self, task: int, kind: str = "likeliest") -> list[Confusion]:
        truth, classes = self.rows.targets[:, task], len(self.rows.tasks[task].labels)
        return [Confusion.of(truth, getattr(record, kind)[task], classes) for record in self.records]

    def scores(self, kind: str = "likeliest") -> NDArray:
        """(tasks, seeds)"""
        by_task = (self.confusions(task, kind) for task in range(len(self.rows.tasks)))
        return np.array([[confusion.score(self.metric) for confusion in confusions] for confusions in by_task])

    @cached_property
    def resampled(self) -> NDArray:
        """(tasks, seeds, 1 + draws): the score on the rows themselves, then on each bootstrap sample of them."""
        resampled = partial(resampled_scores, metric=self.metric)
        truths = enumerate(self.rows.targets.T)
        return np.array([[resampled(truth, run.likeliest[at]) for run in self.records] for at, truth in truths])

    def resampled_for(self, seeds: Sequence[int]) -> NDArray:
        """(tasks, these seeds, 1 + draws)"""
        return self.resampled[:, [self.seeds.index(seed) for seed in seeds]]

    def one_class_tasks(self) -> list[str]:
        tasks = enumerate(self.rows.tasks)
        return [task.name for at, task in tasks if any(run.predicts_one_class for run in self.confusions(at))]

    def as_json(self) -> dict[str, Any]:
        metric = self.metric.replace("-", "_")
        tasks = {
            task.name: {
                metric: float(self.scores()[at].mean()),
                f"tuned_{metric}": float(self.scores("tuned")[at].mean()),
                "labels": task.labels,
                "runs": [run.means() | {"confusion": run.counts.tolist()} for run in self.confusions(at)],
            }
            for at, task in enumerate(self.rows.tasks)
        }
        runs = [
            {"seed": cell.seed, "method": cell.settings.options(), "seconds": seconds, "epochs": epochs}
            for cell, epochs, *_, seconds in self.records
        ]
        return self.key._asdict() | {"tasks": tasks, "runs": runs}


class Comparison(NamedTuple):
    key: Key
    seeds: int
    differences: list[Difference]  # by task, then for their mean

    def as_json(self, tasks: Sequence[str]) -> dict[str, Any]:
        by_task = zip([*tasks, "mean"], self.differences, strict=True)
        return self.key._asdict() | {"seeds": self.seeds} | {name: gain._asdict() for name, gain in by_task}


def group_records(study: Study) -> list[Group]:
    by_key = defaultdict(list)
    for record in sorted(study.records(), key=lambda record: (Key.of(record.cell).order(), record.cell.seed)):
        by_key[Key.of(record.cell)].append(record)
    rows = {name: corpus.parts[study.scored_on] for name, corpus in study.corpora.items()}
    return [Group(key, records, rows=rows[key.data], metric=study.metric) for key, records in by_key.items()]


def against(groups: Sequence[Group], **baseline: str) -> Iterator[Comparison]:
    """Each group minus the one whose key differs in these fields, on the seeds of both; then means over the corpora."""
    by_key = {group.key: group for group in groups}
    across = defaultdict(list)
    for group in groups:
        other = by_key.get(group.key._replace(**baseline))
        if not other or other is group:
            continue
        seeds = sorted(set(group.seeds) & set(other.seeds))
        if seeds:
            gain = group.resampled_for(seeds) - other.resampled_for(seeds)
            across[group.key._replace(data="all")].append(gain)
            yield _comparison(group.key, [gain])
    yield from (_comparison(key, gains) for key, gains in across.items() if len(gains) > 1)


def mean_and_spread(scores: NDArray) -> str:
    """scores: (seeds,)"""
    return f"{scores.mean():.3f}" + (f" ± {scores.std(ddof=1):.3f}" if len(scores) > 1 else "")


def _comparison(key: Key, gains: Sequence[NDArray]) -> Comparison:
    """gains: for each corpus, (tasks, seeds, 1 + draws)"""
    by_task = [*zip(*gains, strict=True), [gain.mean(0) for gain in gains]]
    return Comparison(key, min(gain.shape[1] for gain in gains), list(map(paired_difference, by_task)))
