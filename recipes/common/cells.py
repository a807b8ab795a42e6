"""A cell is one combination of a grid's options, with one seed. This trains it, and keeps a record of it."""

import hashlib
import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.arrays import examples_of
from khichdi.data.examples import Examples
from khichdi.fit.classifier import fit_classifier
from khichdi.fit.data import TrainingData
from khichdi.fit.run import Run
from khichdi.model.stages.chain import innermost
from khichdi.runtime.console import note
from khichdi.runtime.workers import by_leader
from khichdi.settings import DeviceName, Metric, Settings, TagMode
from khichdi.storage.progress import Progress, read_progress
from khichdi.tagging.tagger import Tags
from recipes.common.names import NO_TAGS, TEXT_RULES, short_name

_CELL_FIELDS = "data", "seed", "tags", "is_searched"


class Cell(NamedTuple):
    data: str  # the name of its corpus
    settings: Settings
    seed: int
    tags: str = NO_TAGS
    is_searched: bool = False  # whether a search chose the rate, the epochs and the batch size

    def __str__(self) -> str:
        settings = self.settings
        tags = "" if self.tags == NO_TAGS else f" {self.tags}"
        method = f"{short_name(str(settings.backbone))} {settings.sharing} {settings.loss}{tags}"
        return f"{self.data} {method} seed {self.seed}"


class Record(NamedTuple):
    cell: Cell
    epochs: list[dict[str, float]]  # the loss, and dev scores
    likeliest: NDArray[np.int64]  # (tasks, rows): the papers' predictions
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
    taggings: Mapping[str, tuple[Tags, TagMode]] = field(default_factory=dict)  # by a cell's `tags`
    tagger_digest: str = ""

    def is_done(self, cell: Cell) -> bool:
        return self._path(cell).exists()

    def run(self, cell: Cell, title: str) -> None:
        note(f"{cell} ({title})")
        start = perf_counter()
        path = self._path(cell)
        parts = self.corpora[cell.data].parts
        train = parts["train"]
        tagger, mode = self.taggings.get(cell.tags, (None, None))
        settings = replace(
            cell.settings, metric=self.metric, seed=cell.seed, device=self.device, tags=mode, text_rules=TEXT_RULES
        )
        run = Run(verbose=True, checkpoints=path.with_suffix(""))
        model, _, history, _ = fit_classifier(TrainingData(train, parts["dev"], tagger=tagger), settings, run)
        scores = model.ensemble.scores(parts[self.scored_on].texts)
        Progress(path, path.stem, settings.summary()).save(
            cell={"method": cell.settings.options()} | {name: getattr(cell, name) for name in _CELL_FIELDS},
            seconds=perf_counter() - start,
            epochs=history,
            likeliest=[scores[:, 0, train.columns_of(at)].argmax(1).tolist() for at in range(len(train.tasks))],
            tuned=[readout.classes(scores).tolist() for readout in innermost(model.chain).readouts],
        )
        by_leader(shutil.rmtree)(path.with_suffix(""))

    def record(self, cell: Cell) -> Record:
        return _read(self._path(cell))

    def records(self) -> list[Record]:
        """All in the folder that were made from these rows and this tagger."""
        found = ((path, _read(path)) for path in sorted(self.out.glob("cells/*.json")))
        return [
            record for path, record in found if record.cell.data in self.corpora and path == self._path(record.cell)
        ]

    def _path(self, cell: Cell) -> Path:
        identity = [self.corpora[cell.data].digest, self.scored_on, cell.settings.options(), cell.seed]
        if cell.tags != NO_TAGS:
            identity.append(self.tagger_digest)
        if cell.is_searched:
            identity.append("searched")
        return self.out / "cells" / f"{re.sub('[^A-Za-z0-9]+', '-', str(cell))}-{_digest(identity)[:8]}.json"


def _read(path: Path) -> Record:
    found = read_progress(path)
    cell = Cell(settings=Settings(**found["cell"].pop("method")), **found["cell"])
    return Record(cell, found["epochs"], np.array(found["likeliest"]), np.array(found["tuned"]), found["seconds"])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
