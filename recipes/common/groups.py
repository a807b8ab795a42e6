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
        own = cell.settings
        options = {name: value for name, value in own.options().items() if name not in cls._fields}
        sharing = own.sharing + (f" {options.pop('penalty'):g}" if "penalty" in options else "")
        listed = "searched" if cell.is_searched else ", ".join(f"{name} {value}" for name, value in options.items())
        return cls(cell.data, str(own.backbone), listed, own.loss, sharing, cell.tags)

    @property
    def backbone_title(self) -> str:
        return short_name(self.backbone) + (f" ({self.options})" if self.options else "")

    def order(self) -> tuple:
        loss, sharing = get_args(Loss).index(self.loss), get_args(Sharing).index(self.sharing.split()[0])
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
        return np.array([[each.score(self.metric) for each in confusions] for confusions in by_task])

    @cached_property
    def resampled(self) -> NDArray:
        """(tasks, seeds, 1 + draws): the score on the rows themselves, then on each bootstrap sample of them."""
        resampled = partial(resampled_scores, metric=self.metric)
        truths = enumerate(self.rows.targets.T)
        return np.array([[resampled(truth, each.likeliest[at]) for each in self.records] for at, truth in truths])

    def one_class_tasks(self) -> list[str]:
        tasks = enumerate(self.rows.tasks)
        return [task.name for at, task in tasks if any(each.predicts_one_class for each in self.confusions(at))]

    def as_json(self) -> dict[str, Any]:
        metric = self.metric.replace("-", "_")
        tasks = {
            task.name: {
                metric: float(self.scores()[at].mean()),
                f"tuned_{metric}": float(self.scores("tuned")[at].mean()),
                "labels": task.labels,
                "runs": [each.means() | {"confusion": each.counts.tolist()} for each in self.confusions(at)],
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
        return self.key._asdict() | {"seeds": self.seeds} | {name: each._asdict() for name, each in by_task}


def group_records(study: Study) -> list[Group]:
    by_key = defaultdict(list)
    for record in sorted(study.records(), key=lambda record: (Key.of(record.cell).order(), record.cell.seed)):
        by_key[Key.of(record.cell)].append(record)
    rows = {name: corpus.parts[study.scored_on] for name, corpus in study.corpora.items()}
    return [Group(key, own, rows[key.data], study.metric) for key, own in by_key.items()]


def against(groups: Sequence[Group], **baseline: str) -> Iterator[Comparison]:
    """Each group minus the one whose key differs in these fields, on the seeds of both; then means over the corpora."""
    by_key, across = {group.key: group for group in groups}, defaultdict(list)
    for group in groups:
        other = by_key.get(group.key._replace(**baseline))
        if other and other is not group and (seeds := sorted(set(group.seeds) & set(other.seeds))):
            own, theirs = (each.resampled[:, list(map(each.seeds.index, seeds))] for each in (group, other))
            across[group.key._replace(data="all")].append(own - theirs)
            yield _comparison(group.key, [own - theirs])
    yield from (_comparison(key, gains) for key, gains in across.items() if len(gains) > 1)


def mean_and_spread(scores: NDArray) -> str:
    """scores: (seeds,)"""
    return f"{scores.mean():.3f}" + (f" ± {scores.std(ddof=1):.3f}" if len(scores) > 1 else "")


def _comparison(key: Key, gains: Sequence[NDArray]) -> Comparison:
    """gains: for each corpus, (tasks, seeds, 1 + draws)"""
    by_task = [*zip(*gains, strict=True), [each.mean(0) for each in gains]]
    return Comparison(key, min(each.shape[1] for each in gains), list(map(paired_difference, by_task)))
