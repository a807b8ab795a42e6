"""Records that differ only in their seed, and paired comparisons between such groups."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.evaluation.metrics import Confusion
from khichdi.evaluation.paired import Difference, paired_difference, resampled_scores
from khichdi.options import Loss, Sharing
from recipes.dravidian_mtl.cells import TASKS, Record, Study
from recipes.dravidian_mtl.paper import short_name


class Key(NamedTuple):
    language: str
    backbone: str
    options: str  # all else that differs from the defaults
    loss: str
    sharing: str


@dataclass(frozen=True)
class Group:
    key: Key
    records: list[Record]  # by seed
    rows: Examples  # that they were scored on

    @property
    def seeds(self) -> list[int]:
        return [record.cell.seed for record in self.records]

    @property
    def title(self) -> str:
        return f"{self.key.language}, {backbone_title(self.key)}, {self.key.sharing}, {self.key.loss}"

    def confusions(self, task: int, answers: str = "likeliest") -> list[Confusion]:
        truth, classes = self.rows.targets[:, task], len(self.rows.tasks[task].labels)
        return [Confusion.of(truth, getattr(record, answers)[task], classes) for record in self.records]

    def scores(self, answers: str = "likeliest") -> NDArray:
        """(tasks, seeds): weighted F1."""
        by_task = (self.confusions(task, answers) for task in range(len(TASKS)))
        return np.array([[each.score("weighted-f1") for each in confusions] for confusions in by_task])

    @cached_property
    def resampled(self) -> NDArray:
        """(tasks, seeds, 1 + draws)"""
        return np.array(
            [
                [resampled_scores(truth, record.likeliest[task], "weighted-f1") for record in self.records]
                for task, truth in enumerate(self.rows.targets.T)
            ]
        )


class Comparison(NamedTuple):
    key: Key
    seeds: int
    differences: list[Difference]  # by task, then for their mean

    def as_json(self) -> dict[str, Any]:
        by_task = zip([*TASKS, "mean"], self.differences, strict=True)
        return self.key._asdict() | {"seeds": self.seeds} | {name: each._asdict() for name, each in by_task}


def backbone_title(key: Key) -> str:
    return short_name(key.backbone) + (f" ({key.options})" if key.options else "")


def group_records(records: Sequence[Record], study: Study) -> list[Group]:
    by_key = defaultdict(list)
    for record in sorted(records, key=lambda record: record.cell.seed):
        method = record.cell.method
        options = {name: value for name, value in method.chosen().items() if name not in Key._fields}
        sharing = method.sharing + (f" {options.pop('penalty'):g}" if "penalty" in options else "")
        listed = ", ".join(f"{name} {value}" for name, value in options.items())
        by_key[Key(record.cell.language, str(method.backbone), listed, method.loss, sharing)].append(record)

    def order(key: Key) -> tuple:
        return *key[:3], get_args(Loss).index(key.loss), get_args(Sharing).index(key.sharing.split()[0]), key.sharing

    return [
        Group(key, by_key[key], study.corpus.rows(key.language, study.scored_on)) for key in sorted(by_key, key=order)
    ]


def against_single_task(groups: Sequence[Group]) -> Iterator[Comparison]:
    """Each kind of sharing minus single-task training, on the seeds of both; then its mean over the languages."""
    by_key, across = {group.key: group for group in groups}, defaultdict(list)
    for group in groups:
        single = by_key.get(group.key._replace(sharing="single"))
        if single and single is not group and (seeds := sorted(set(group.seeds) & set(single.seeds))):
            shared, alone = (each.resampled[:, list(map(each.seeds.index, seeds))] for each in (group, single))
            across[group.key._replace(language="all")].append(shared - alone)
            yield _comparison(group.key, [shared - alone])
    yield from (_comparison(key, gains) for key, gains in across.items() if len(gains) > 1)


def _comparison(key: Key, gains: Sequence[NDArray]) -> Comparison:
    """gains: for each language, (tasks, seeds, 1 + draws)"""
    by_task = [[each[task] for each in gains] for task in range(len(TASKS))] + [[each.mean(0) for each in gains]]
    return Comparison(key, min(each.shape[1] for each in gains), list(map(paired_difference, by_task)))
