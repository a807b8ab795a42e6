"""Skip-gram on real comments: its speed, and the quality of its vectors, beside gensim's."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness.measuring import Setup
from benchmarks.harness.results import write_json
from benchmarks.speed.word2vec import TRAINERS, Sentences, skip_gram_rows
from khichdi import WordVectors, tokenize
from khichdi.console import note, print_table
from khichdi.data.files import read_text
from khichdi.data.public import splits
from khichdi.data.public.catalogue import public_set, require_data
from khichdi.data.public.splits import Comment, Splits
from khichdi.data.tables import read_columns
from khichdi.text.tokens import tokenize_all

_SEEDS = range(5)


def benchmark_vectors(data: Path | None, threads: int, out: Path) -> None:
    folder = require_data(data, ["dravidian", "hasoc2019_hi", "macd_hi", "wordsim_hi"])

    speed = next(skip_gram_rows(Setup(data=folder, threads=threads)))
    times, speed_up = {"ours": speed.our_time, "gensim": speed.peer_time}, speed.speed_up

    hindi = splits.hindi(folder)
    barred = {comment.text for comment in hindi.dev + hindi.test}
    texts = [comment.text for comment in hindi.train] + _texts(public_set("macd_hi").paths(folder), "text")
    sentences = list(tokenize_all(text for text in texts if text not in barred))
    pairs = _known_pairs(public_set("wordsim_hi").paths(folder)[0], sentences)
    note(f"Scoring vectors from {sum(map(len, sentences)):,} Hindi words, which cover {len(pairs)} word pairs")
    quality: dict[str, dict[str, list[float]]] = {"wordsim_hi, Spearman": {}, "Hindi dev, macro F1": {}}
    for name, train in TRAINERS.items():
        each_seed = (train(sentences, threads, seed) for seed in _SEEDS)
        scores = [(_similarity(vectors, pairs), _classification(vectors, hindi)) for vectors in each_seed]
        for measure, values in zip(quality.values(), zip(*scores, strict=True), strict=True):
            measure[name] = list(values)

    rows = [[f"time, median (range): {speed_up:.2f}× faster", *map(str, times.values())]]
    for title, measure in quality.items():
        rows.append([title, *(f"{mean(values):.3f} ± {stdev(values):.3f}" for values in measure.values())])
    print_table(["", *TRAINERS], rows)
    seconds = {name: timing._asdict() for name, timing in times.items()}
    write_json(out, {"threads": threads, "seconds": seconds, "speed_up": speed_up, "quality": quality})


def _texts(paths: Iterable[Path], column: str) -> list[str]:
    return [row.cells[0] for path in paths for row in read_columns(path, [column])]


def _known_pairs(path: Path, sentences: Sentences) -> list[tuple[str, str, float]]:
    known = {word for words in sentences for word in words}
    lines = [line.split(",") for line in read_text(path).splitlines() if line.strip()]
    pairs = [(" ".join(tokenize(one)), " ".join(tokenize(other)), float(score)) for one, other, score in lines]
    return [pair for pair in pairs if known.issuperset(pair[:2])]


def _similarity(vectors: WordVectors, pairs: Sequence[tuple[str, str, float]]) -> float:
    units = [[vectors[word] / np.linalg.norm(vectors[word]) for word in pair[:2]] for pair in pairs]
    return float(spearmanr([one @ other for one, other in units], [pair[2] for pair in pairs]).statistic)


def _classification(vectors: WordVectors, rows: Splits) -> float:
    """Logistic regression on each comment's mean vector."""

    def features(comments: Sequence[Comment]) -> NDArray:
        blank = [np.zeros_like(vectors.matrix[0])]
        sentences = tokenize_all(comment.text for comment in comments)
        return np.array([np.mean([vectors[w] for w in words if w in vectors] or blank, 0) for words in sentences])

    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    model.fit(features(rows.train), [comment.label for comment in rows.train])
    return float(f1_score([comment.label for comment in rows.dev], model.predict(features(rows.dev)), average="macro"))
