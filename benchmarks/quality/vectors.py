"""Skip-gram on real comments: its speed, and the quality of its vectors, beside gensim's."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness.measuring import Timing, timed
from benchmarks.harness.results import Table, publish
from benchmarks.harness.sets import LabelledSet, apart_from, load_set
from benchmarks.speed.word2vec import TRAINERS, Sentences
from khichdi import WordVectors, tokenize
from khichdi.data.public.catalogue import public_set, require_data
from khichdi.runtime.console import note
from khichdi.tables.files import read_text
from khichdi.text.tokens import tokenize_all
from recipes.common.svm import Rows, score

_SEEDS = range(5)


def benchmark_vectors(data: Path | None, threads: int, out: Path) -> None:
    folder = require_data(data, ["hasoc2019_hi", "macd_hi", "wordsim_hi"])
    hindi, macd = load_set("hindi", folder), load_set("macd", folder)
    sentences = list(tokenize_all(apart_from(hindi.train.texts + macd.train.texts, hindi.dev, hindi.test)))
    pairs = _known_pairs(public_set("wordsim_hi").paths(folder)[0], sentences)
    note(f"Scoring vectors from {sum(map(len, sentences)):,} Hindi words, which cover {len(pairs)} word pairs")
    times, similarity, classification = {}, {}, {}
    for name, train in TRAINERS.items():
        train(sentences[:100], threads)  # compiles
        runs = [timed(train, sentences, threads, seed) for seed in _SEEDS]
        times[name] = Timing.of([seconds for _, seconds in runs])
        similarity[name] = [_similarity(vectors, pairs) for vectors, _ in runs]
        classification[name] = [_classification(vectors, hindi) for vectors, _ in runs]
    quality = {"wordsim_hi, Spearman": similarity, "Hindi dev, macro F1": classification}
    speed_up = times["gensim"].median / times["ours"].median

    rows = [[f"time, median (range): {speed_up:.2f}× faster", *map(str, times.values())]]
    for title, measure in quality.items():
        rows.append([title, *(f"{mean(values):.3f} ± {stdev(values):.3f}" for values in measure.values())])
    seconds = {name: timing._asdict() for name, timing in times.items()}
    results = {"threads": threads, "seconds": seconds, "speed_up": speed_up, "quality": quality}
    publish(out, results, Table("Skip-gram", ["", *TRAINERS], rows, results))


def _known_pairs(path: Path, sentences: Sentences) -> list[tuple[str, str, float]]:
    known = {word for words in sentences for word in words}
    lines = [line.split(",") for line in read_text(path).splitlines() if line.strip()]
    pairs = [(" ".join(tokenize(one)), " ".join(tokenize(other)), float(rating)) for one, other, rating in lines]
    return [pair for pair in pairs if known.issuperset(pair[:2])]


def _similarity(vectors: WordVectors, pairs: Sequence[tuple[str, str, float]]) -> float:
    directions = [[vectors[word] / np.linalg.norm(vectors[word]) for word in pair[:2]] for pair in pairs]
    return float(spearmanr([one @ other for one, other in directions], [pair[2] for pair in pairs]).statistic)


def _classification(vectors: WordVectors, data: LabelledSet) -> float:
    """Logistic regression on each comment's mean vector."""

    def features(rows: Rows) -> NDArray:
        blank = [np.zeros_like(vectors.matrix[0])]
        sentences = tokenize_all(rows.texts)
        return np.array([np.mean([vectors[w] for w in words if w in vectors] or blank, 0) for words in sentences])

    assert data.dev
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    model.fit(features(data.train), data.train.labels["label"])
    return score(data.dev.labels["label"], model.predict(features(data.dev)), data.metric)
