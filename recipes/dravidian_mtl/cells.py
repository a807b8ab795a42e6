"""One cell of the grid: training it, and the record that it leaves."""

import hashlib
import json
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.console import note
from khichdi.data import splits
from khichdi.data.arrays import examples_of
from khichdi.data.examples import Examples
from khichdi.data.files import write_text
from khichdi.errors import InputError
from khichdi.estimators.blend import score_with
from khichdi.estimators.fitting import Trainer
from khichdi.options import DeviceName
from khichdi.training.method import Method
from recipes.dravidian_mtl.paper import short_name

TASKS = ["sentiment", "offence"]
_VERSION = 1


class Cell(NamedTuple):
    language: str
    method: Method
    seed: int

    def __str__(self) -> str:
        method = self.method
        return f"{self.language} {short_name(str(method.backbone))} {method.sharing} {method.loss} seed {self.seed}"


class Record(NamedTuple):
    cell: Cell
    epochs: list[dict[str, float]]  # the loss, and dev scores
    likeliest: NDArray[np.int64]  # (tasks, rows): the paper's answers
    tuned: NDArray[np.int64]  # (tasks, rows): those of `khichdi train`, after calibration on dev
    seconds: float


@dataclass(frozen=True)
class Corpus:
    folder: Path

    def rows(self, language: str, part: str) -> Examples:
        return _read(self.folder, language)[0][part]

    def digest(self, language: str) -> str:
        return _read(self.folder, language)[1]


@cache
def _read(folder: Path, language: str) -> tuple[dict[str, Examples], str]:
    parts: dict[str, Examples] = {}
    cut = splits.dravidian(folder, language)
    for name, rows in zip(("train", "dev", "test"), cut, strict=True):
        texts, *labels = zip(*rows, strict=True)
        like = parts["train"].tasks if parts else ()
        parts[name] = examples_of(texts, dict(zip(TASKS, labels, strict=True)), like)
    return parts, hashlib.sha256(json.dumps(cut).encode()).hexdigest()


@dataclass(frozen=True)
class Study:
    corpus: Corpus
    out: Path
    scored_on: str
    device: DeviceName

    def is_done(self, cell: Cell) -> bool:
        return self._path(cell).exists()

    def run(self, cell: Cell, title: str) -> None:
        note(f"{cell} ({title})")
        start, path = perf_counter(), self._path(cell)
        train, dev, scored = (self.corpus.rows(cell.language, part) for part in ("train", "dev", self.scored_on))
        trained = Trainer(
            examples=train,
            dev=dev,
            metric="weighted-f1",
            seed=cell.seed,
            device=self.device,
            verbose=True,
            method=cell.method,
            checkpoints=path.with_suffix(""),
        ).train("default", {})
        scores = score_with(trained.blend.members, scored.texts)
        record = {
            "version": _VERSION,
            "language": cell.language,
            "method": cell.method.chosen(),
            "seed": cell.seed,
            "seconds": perf_counter() - start,
            "epochs": trained.history,
            "likeliest": [scores[:, 0, train.columns_of(at)].argmax(1).tolist() for at in range(len(TASKS))],
            "tuned": [output.answer(scores).classes.tolist() for output in trained.blend.outputs],
        }
        write_text(path, json.dumps(record))
        shutil.rmtree(path.with_suffix(""))

    def records(self) -> list[Record]:
        """All in the folder that were made from these rows."""
        records = []
        for path in sorted(self.out.glob("cells/*.json")):
            try:
                found = json.loads(path.read_bytes())
                cell = Cell(found["language"], Method(**found["method"]), found["seed"])
                answers = np.array(found["likeliest"]), np.array(found["tuned"])
                record = Record(cell, found["epochs"], *answers, found["seconds"])
            except (ValueError, KeyError, TypeError):
                raise InputError(
                    f"{path} is damaged, or from a newer khichdi: delete it to run its cell again"
                ) from None
            if path == self._path(cell):
                records.append(record)
        return records

    def _path(self, cell: Cell) -> Path:
        identity = [self.corpus.digest(cell.language), self.scored_on, cell.method.chosen(), cell.seed]
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        return self.out / "cells" / f"{re.sub('[^A-Za-z0-9]+', '-', str(cell))}-{digest[:8]}.json"
