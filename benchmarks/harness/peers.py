"""Our presets and their peers, behind one interface."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import FunctionTransformer

import khichdi
from benchmarks.harness.sets import LabelledSet
from khichdi.settings import Preset
from recipes.common.svm import Peer, tokenised, train_nb_svm, train_peer, train_svm


class Model(NamedTuple):
    predict: Callable[[str, list[str]], Sequence[str]]  # a task's labels for raw texts
    size: int  # bytes


class FastText:
    def __init__(self, texts: Iterable[str], labels: Iterable[str], *, epochs: int, threads: int) -> None:
        settings = {"dim": 50, "minn": 2, "maxn": 5, "wordNgrams": 2, "lr": 0.5, "thread": threads, "verbose": 0}
        with TemporaryDirectory() as scratch:
            lines = Path(scratch, "train.txt")
            lines.write_text("".join(map("__label__{} {}\n".format, labels, texts)), encoding="utf-8")
            self.model = import_peer("fasttext").train_supervised(str(lines), epoch=epochs, **settings)

    def predict(self, texts: Iterable[str]) -> list[str]:
        return [labels[0].removeprefix("__label__") for labels in self.model.predict(list(texts))[0]]


def import_peer(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise khichdi.InputError(f"the peer {name} is not installed: pip install -e '.[bench]'") from None


def saved_size(classifier: khichdi.Classifier) -> int:
    with TemporaryDirectory() as scratch:
        classifier.save(scratch)
        return sum(path.stat().st_size for path in Path(scratch).iterdir())


def _ours(preset: Preset, data: LabelledSet, threads: int) -> Model:
    classifier = khichdi.Classifier(preset, metric=data.metric, device="cpu").fit(*data.train, dev=data.dev)
    return Model(lambda task, texts: classifier.predict(texts)[task], saved_size(classifier))


def _svm(train: Callable[..., Peer], data: LabelledSet, threads: int) -> Model:
    """Its size is that of the plainest file: each feature's text, and its IDF if any and its weights as float32."""
    peer = train(data.train, data.dev, data.metric, threads)
    size = sum(4 * svm.coef_.size for svm in peer.models.values())
    for _, vectorizer in peer.features["featureunion"].transformer_list:
        size += sum(len(name.encode()) + 1 + 4 * vectorizer.use_idf for name in vectorizer.vocabulary_)
    return Model(peer.predict, size)


def _fasttext(data: LabelledSet, threads: int) -> Model:
    fits = [partial(FastText, epochs=epochs, threads=threads) for epochs in (10, 25)]
    peer = train_peer(FunctionTransformer(tokenised), fits, data.train, data.dev, data.metric, threads=1)
    return Model(peer.predict, sum(np.asarray(tuned.model.f.getInputMatrix()).nbytes for tuned in peer.models.values()))


TRAINERS: dict[str, Callable[[LabelledSet, int], Model]] = {
    "default": partial(_ours, "default"),
    "fast": partial(_ours, "fast"),
    "svm": partial(_svm, train_svm),
    "nb-svm": partial(_svm, train_nb_svm),
    "fasttext": _fasttext,
}
