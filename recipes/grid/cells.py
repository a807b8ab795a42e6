"""One cell of a grid: training it, and the record that it leaves."""

import hashlib
import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.console import note
from khichdi.data.arrays import examples_of
from khichdi.data.examples import Examples
from khichdi.data.files import write_text
from khichdi.errors import InputError
from khichdi.estimators.blend import score_with
from khichdi.estimators.fitting import Trainer
from khichdi.models.tagged import Tagging
from khichdi.options import DeviceName, Metric
from khichdi.training.method import Method
from khichdi.workers import by_leader
from recipes.grid.names import NO_TAGS, short_name

_VERSION = 1


class Cell(NamedTuple):
    data: str  # the name of its corpus
    method: Method
    seed: int
    tags: str = NO_TAGS
    is_searched: bool = False  # whether a search chose the method's rate, epochs and batch size

    def __str__(self) -> str:
        method, tags = self.method, f" {self.tags}" * (self.tags != NO_TAGS)
        return f"{self.data} {short_name(str(method.backbone))} {method.sharing} {method.loss}{tags} seed {self.seed}"


class Record(NamedTuple):
    cell: Cell
    epochs: list[dict[str, float]]  # the loss, and dev scores
    likeliest: NDArray[np.int64]  # (tasks, rows): the papers' answers
    tuned: NDArray[np.int64]  # (tasks, rows): those of `khichdi train`, after calibration on dev
    seconds: float


class Corpus(NamedTuple):
    parts: dict[str, Examples]  # train, dev and test
    digest: str

    @classmethod
    def of(cls, cut: Sequence[Sequence[Sequence[str]]], tasks: Sequence[str]) -> "Corpus":
        """From train, dev and test rows, each a text and a label for every task."""
        parts: dict[str, Examples] = {}
        for name, rows in zip(("train", "dev", "test"), cut, strict=True):
            texts, *labels = zip(*rows, strict=True)
            like = parts["train"].tasks if parts else ()
            parts[name] = examples_of(texts, dict(zip(tasks, labels, strict=True)), like)
        return cls(parts, _digest(cut))


@dataclass(frozen=True, kw_only=True)
class Study:
    corpora: Mapping[str, Corpus]
    metric: Metric
    out: Path
    scored_on: str
    device: DeviceName
    taggings: Mapping[str, Tagging] = field(default_factory=dict)  # by a cell's `tags`
    tagger_digest: str = ""

    def is_done(self, cell: Cell) -> bool:
        return self._path(cell).exists()

    def run(self, cell: Cell, title: str) -> None:
        note(f"{cell} ({title})")
        start, path, parts = perf_counter(), self._path(cell), self.corpora[cell.data].parts
        train = parts["train"]
        trained = Trainer(
            examples=train,
            dev=parts["dev"],
            metric=self.metric,
            seed=cell.seed,
            device=self.device,
            verbose=True,
            method=cell.method,
            tagging=self.taggings.get(cell.tags),
            checkpoints=path.with_suffix(""),
        ).train("default", {})
        scores = score_with(trained.blend.members, parts[self.scored_on].texts)
        record = {
            "version": _VERSION,
            "cell": cell._asdict() | {"method": cell.method.chosen()},
            "seconds": perf_counter() - start,
            "epochs": trained.history,
            "likeliest": [scores[:, 0, train.columns_of(at)].argmax(1).tolist() for at in range(len(train.tasks))],
            "tuned": [output.answer(scores).classes.tolist() for output in trained.blend.outputs],
        }
        by_leader(write_text)(path, json.dumps(record))
        by_leader(shutil.rmtree)(path.with_suffix(""))

    def record(self, cell: Cell) -> Record:
        return _read(self._path(cell))

    def records(self) -> list[Record]:
        """All in the folder that were made from these rows and this tagger."""
        found = {path: _read(path) for path in sorted(self.out.glob("cells/*.json"))}
        return [
            each for path, each in found.items() if each.cell.data in self.corpora and path == self._path(each.cell)
        ]

    def _path(self, cell: Cell) -> Path:
        identity = [self.corpora[cell.data].digest, self.scored_on, cell.method.chosen(), cell.seed]
        identity += [self.tagger_digest] * (cell.tags != NO_TAGS) + ["searched"] * cell.is_searched
        return self.out / "cells" / f"{re.sub('[^A-Za-z0-9]+', '-', str(cell))}-{_digest(identity)[:8]}.json"


def _read(path: Path) -> Record:
    try:
        found = json.loads(path.read_bytes())
        if found["version"] != _VERSION:
            raise ValueError
        cell = Cell(**found["cell"] | {"method": Method(**found["cell"]["method"])})
        return Record(cell, found["epochs"], np.array(found["likeliest"]), np.array(found["tuned"]), found["seconds"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or from a newer khichdi: delete it to run its cell again") from None


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
