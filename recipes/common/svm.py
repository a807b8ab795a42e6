"""The linear SVMs that khichdi is compared with. They read the tokens that our models read, and are tuned on dev."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import LinearSVC
from sklearn.utils.parallel import Parallel, delayed

from khichdi.settings import Metric
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.tokens import sentences_of

Fit = Callable[[Any, NDArray], Any]  # from features and labels to a model with `predict`
Aim = Metric | Literal["binary"]  # binary is the F1 of the class 1
_PRESENCE = {"binary": True, "use_idf": False, "norm": None}


class Rows(NamedTuple):
    texts: list[str]
    labels: dict[str, list[str]]  # by task

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], tasks: Sequence[str]) -> "Rows":
        texts, *columns = map(list, zip(*rows, strict=True))
        return cls(texts, dict(zip(tasks, columns, strict=True)))


class Peer(NamedTuple):
    features: Any  # a transformer of raw texts
    models: dict[str, Any]  # by task

    def predict(self, task: str, texts: list[str]) -> Sequence[str]:
        return self.models[task].predict(self.features.transform(texts))


def score(true: Sequence[str] | NDArray, predicted: Sequence[str], metric: Aim) -> float:
    return float(f1_score(true, predicted, average=metric.removesuffix("-f1")))


def tokenised(texts: Sequence[str], text_rules: int = LATEST_TEXT_RULES) -> NDArray:
    """Each text as its tokens, punctuation included, with spaces between them."""
    return np.array(list(map(" ".join, sentences_of(texts, text_rules))), object)


def train_svm(train: Rows, dev: Rows | None, metric: Aim, threads: int, text_rules: int = LATEST_TEXT_RULES) -> Peer:
    grid = product((0.05, 0.1, 0.3, 1), (None, "balanced"))
    fits = [partial(fit_svm, C=cost, class_weight=balance) for cost, balance in grid]
    features = make_pipeline(FunctionTransformer(partial(tokenised, text_rules=text_rules)), _ngrams(sublinear_tf=True))
    return train_peer(features, fits, train, dev, metric, threads)


def train_nb_svm(train: Rows, dev: Rows | None, metric: Metric, threads: int) -> Peer:
    grid = product((0.1, 0.3, 1), (None, "balanced"), (0.25, 1))
    fits = [partial(_fit_nb_svm, C=cost, class_weight=balance, beta=beta, tol=0.01) for cost, balance, beta in grid]
    features = make_pipeline(FunctionTransformer(tokenised), _ngrams(**_PRESENCE), Normalizer())
    return train_peer(features, fits, train, dev, metric, threads)


def train_peer(features: Any, fits: Sequence[Fit], train: Rows, dev: Rows | None, metric: Aim, threads: int) -> Peer:
    """Each task gets the fit that is best on dev or, with no dev rows, by 3-fold cross-validation."""
    inputs, dev_inputs = features.fit_transform(train.texts), features.transform(dev.texts) if dev else None

    def tuned(task: str) -> Any:
        labels, totals = np.array(train.labels[task]), np.zeros(len(fits))
        if dev:
            models = fit_all(fits, inputs, labels, threads)
            return max(models, key=lambda model: score(dev.labels[task], model.predict(dev_inputs), metric))
        for kept, held in KFold(3, shuffle=True, random_state=0).split(labels):
            models = fit_all(fits, inputs[kept], labels[kept], threads)
            totals += [score(labels[held], model.predict(inputs[held]), metric) for model in models]
        return fits[int(totals.argmax())](inputs, labels)

    return Peer(features, {task: tuned(task) for task in train.labels})


def fit_all(fits: Sequence[Fit], features: Any, labels: NDArray, threads: int) -> list[Any]:
    """In processes: threads would share liblinear's one random generator, and results would vary."""
    return Parallel(threads, mmap_mode="c")(delayed(fit)(features, labels) for fit in fits)


def fit_svm(features: Any, labels: NDArray, **options: Any) -> LinearSVC:
    return LinearSVC(random_state=0, **options).fit(features, labels)


def _fit_nb_svm(features: Any, labels: NDArray, beta: float, **options: Any) -> LinearSVC:
    """Wang and Manning (2012), each class against the rest: an SVM on features scaled by naive Bayes' log-count ratios.

    Its weights keep the share `beta`; the rest is their mean magnitude, which alone would give naive Bayes.
    """
    classes = np.unique(labels)
    presence = features.sign().T
    weights, biases = [], []
    for label in classes[1:] if len(classes) == 2 else classes:
        inside = 1 + presence @ (labels == label)
        outside = 1 + presence @ (labels != label)
        ratios = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
        svm = fit_svm(features.multiply(ratios).tocsr(), labels == label, **options)
        weights.append(ratios * (beta * svm.coef_[0] + (1 - beta) * np.abs(svm.coef_).mean()))
        biases.append(beta * svm.intercept_[0])
    svm.classes_, svm.coef_, svm.intercept_ = classes, np.array(weights), np.array(biases)
    return svm


def _ngrams(**weighting: Any) -> FeatureUnion:
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), lowercase=False, **weighting)
    words = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), lowercase=False, **weighting)
    return make_union(characters, words)
