"""Our presets and their peers, behind one interface. The peers get our tokeniser, and are tuned for the metric."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

import khichdi
from benchmarks.harness.sets import LabelledSet
from khichdi.settings import Metric, Preset
from khichdi.text.tokens import tokenize_all

Predictor = Callable[[list[str]], Sequence[str]]


class Model(NamedTuple):
    predictors: dict[str, Predictor]  # by task, from raw texts
    size: int  # bytes


def score(true: Sequence[str] | NDArray, predicted: Sequence[str], metric: Metric) -> float:
    return float(f1_score(true, predicted, average=metric.removesuffix("-f1")))


def train_ours(preset: Preset, data: LabelledSet, scratch: Path) -> Model:
    classifier = khichdi.Classifier(preset, metric=data.metric, device="cpu").fit(*data.train, dev=data.dev)
    classifier.save(scratch)

    def predict(task: str, texts: list[str]) -> Sequence[str]:
        return classifier.predict(texts)[task]

    size = sum(path.stat().st_size for path in scratch.iterdir())
    return Model({task: partial(predict, task) for task in data.train.labels}, size)


def train_svm(data: LabelledSet, scratch: Path) -> Model:
    vectorizer = make_union(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True, lowercase=False),
        TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True, lowercase=False),
    )
    train = vectorizer.fit_transform(cleaned(data.train.texts))
    dev = vectorizer.transform(cleaned(data.dev.texts)) if data.dev else None
    candidates = [
        LinearSVC(C=cost, class_weight=balance, random_state=0)
        for cost, balance in product((0.05, 0.1, 0.3, 1), (None, "balanced"))
    ]
    svms = {task: _tuned(candidates, data, task, train, dev) for task in data.train.labels}

    def predict(svm: LinearSVC, texts: list[str]) -> Sequence[str]:
        return svm.predict(vectorizer.transform(cleaned(texts)))

    # As small as it could be stored plainly: each feature's text, and its IDF and weights as float32.
    size = sum(len(name.split("__", 1)[1].encode()) + 5 for name in vectorizer.get_feature_names_out())
    size += sum(4 * svm.coef_.size for svm in svms.values())
    return Model({task: partial(predict, svm) for task, svm in svms.items()}, size)


@dataclass
class FastText:
    epochs: int
    scratch: Path
    threads: int = 2
    model: Any = None

    def fit(self, texts: Iterable[str], labels: Iterable[str]) -> Self:
        try:
            from fasttext import train_supervised
        except ImportError:
            raise khichdi.InputError("a peer is fastText: pip install -e '.[bench]', or see --only") from None
        lines = self.scratch / "train.txt"
        lines.write_text("".join(map("__label__{} {}\n".format, labels, texts)), encoding="utf-8")
        settings = {"dim": 50, "minn": 2, "maxn": 5, "wordNgrams": 2, "lr": 0.5, "thread": self.threads, "verbose": 0}
        self.model = train_supervised(str(lines), epoch=self.epochs, **settings)
        return self

    def predict(self, texts: Iterable[str]) -> list[str]:
        return [labels[0].removeprefix("__label__") for labels in self.model.predict(list(texts))[0]]


def train_fasttext(data: LabelledSet, scratch: Path) -> Model:
    train, dev = (np.array(cleaned(rows.texts), object) if rows else None for rows in (data.train, data.dev))
    candidates = [FastText(epochs, scratch) for epochs in (10, 25)]
    models = {task: _tuned(candidates, data, task, train, dev) for task in data.train.labels}

    def predict(model: FastText, texts: list[str]) -> Sequence[str]:
        return model.predict(cleaned(texts))

    size = sum(np.asarray(each.model.f.getInputMatrix()).nbytes for each in models.values())
    return Model({task: partial(predict, model) for task, model in models.items()}, size)


def _tuned(candidates: Sequence[Any], data: LabelledSet, task: str, train: Any, dev: Any) -> Any:
    """The candidate that is best on dev or, with no dev rows, by 3-fold cross-validation; trained on all of train."""
    labels = np.array(data.train.labels[task])
    if data.dev:
        truth = data.dev.labels[task]
        fitted = (copy(each).fit(train, labels) for each in candidates)
        return max(fitted, key=lambda model: score(truth, model.predict(dev), data.metric))

    def cross_validated(candidate: Any) -> float:
        return sum(
            score(labels[held], copy(candidate).fit(train[kept], labels[kept]).predict(train[held]), data.metric)
            for kept, held in KFold(3, shuffle=True, random_state=0).split(labels)
        )

    return copy(max(candidates, key=cross_validated)).fit(train, labels)


def cleaned(texts: Sequence[str]) -> list[str]:
    return list(map(" ".join, tokenize_all(texts)))


TRAINERS: dict[str, Callable[[LabelledSet, Path], Model]] = {
    "default": partial(train_ours, "default"),
    "fast": partial(train_ours, "fast"),
    "svm": train_svm,
    "fasttext": train_fasttext,
}
