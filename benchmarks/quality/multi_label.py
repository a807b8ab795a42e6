"""Several labels a row: one shared model beside a tuned SVM for each label."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import khichdi
from benchmarks.harness.results import Table, publish
from benchmarks.harness.sets import load_set
from khichdi.data.public import splits
from khichdi.data.public.catalogue import require_data
from khichdi.data.tasks import NONE
from khichdi.runtime.console import note
from khichdi.settings import Preset
from recipes.common.svm import Rows, train_svm

_ULI = ["uli_hi", "uli_ta", "uli_en"]
_TWO_COLUMNS = ["kannada", "mehate"]  # a row's labels are its classes in both columns


class _Part(NamedTuple):
    texts: list[str]
    matrix: NDArray[np.int64]  # (texts, labels)

    def by_label(self) -> Rows:
        return Rows(self.texts, {str(at): column for at, column in enumerate(self.matrix.T.tolist())})


def benchmark_multi_label(data: Path | None, systems: Sequence[str], *, on_dev: bool, threads: int, out: Path) -> None:
    """When the dev rows are scored, khichdi does without them. The SVMs are still tuned on them."""
    figures: dict[str, dict[str, dict[str, float]]] = {}
    for name in _ULI + _TWO_COLUMNS:
        train, dev, test = _parts(name, data)
        scored, figures[name] = dev if on_dev else test, {}
        for system in map(str, systems):
            note(f"{name}: {system}")
            figures[name][system] = _scores(scored.matrix, _predictions(system, train, dev, scored, threads))
    figures["uli, mean"] = {
        system: {score: float(np.mean([figures[name][system][score] for name in _ULI])) for score in scores}
        for system, scores in figures[_ULI[0]].items()
    }
    tables = [Table.of(f"{name}, {'dev' if on_dev else 'test'} rows", rows, "{:.3f}") for name, rows in figures.items()]
    publish(out, {table.title: table.figures for table in tables}, *tables)


def _parts(name: str, data: Path | None) -> list[_Part]:
    texts, sets = zip(*_label_sets(name, data), strict=True)
    labels = MultiLabelBinarizer().fit(sets[0])
    return list(map(_Part, texts, map(labels.transform, sets)))


def _label_sets(name: str, data: Path | None) -> Iterator[tuple[list[str], list[set[str]]]]:
    """The texts and their labels: of train, dev and test."""
    if name in _ULI:
        cut = splits.uli(require_data(data, ["uli"]), name.removeprefix("uli_"))
        for part in (cut.train, cut.dev, cut.test):
            yield [text for text, _ in part], [set(written.split(",")) - {NONE} for _, written in part]
        return
    found = load_set(name, data)
    for texts, labels in filter(None, (found.train, found.dev, found.test)):
        named = ([f"{task} {label}" for label in column] for task, column in labels.items())
        yield texts, list(map(set, zip(*named, strict=True)))


def _predictions(system: str, train: _Part, dev: _Part, scored: _Part, threads: int) -> NDArray:
    if system == "svm":
        peer = train_svm(train.by_label(), dev.by_label(), "binary", threads)
        return np.column_stack([peer.predict(label, scored.texts) for label in peer.models])
    return (
        khichdi.Classifier(cast(Preset, system)).fit(*train, dev=None if scored is dev else dev).predict(scored.texts)
    )


def _scores(true: NDArray, predicted: NDArray) -> dict[str, float]:
    means = {f"{mean} F1": f1_score(true, predicted, average=mean, zero_division=0) for mean in ("macro", "micro")}
    return means | {"exact match": accuracy_score(true, predicted)}
