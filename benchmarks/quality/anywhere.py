"""What `anywhere` gains on a comment that is buried among harmless ones, and what it costs."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

import khichdi
from benchmarks.harness.results import Table, publish
from benchmarks.harness.sets import Rows, load_set
from khichdi.model.stages.chain import without
from khichdi.model.stages.windowed import Windowed
from khichdi.runtime.console import note
from khichdi.settings import Preset

_ABUSE = "HOF"
_HARMLESS_COMMENTS, _DRAWS = (3, 9), 3
_INSULT, _WORDS_BEFORE, _TRIES = "साला हरामी", 90, 30


def benchmark_anywhere(data: Path | None, preset: Preset, *, on_dev: bool, out: Path) -> None:
    tables = []
    for name in ("hindi", "bengali"):
        note(f"{name}: {preset}")
        rows = load_set(name, data)
        windowed = khichdi.Classifier(preset, anywhere=_ABUSE).fit(*rows.train, dev=None if on_dev else rows.dev)
        # Windows change nothing in training, so this is the model that leaving the option out would give.
        whole = khichdi.Classifier.of(replace(windowed.model_, chain=without(windowed.model_.chain, Windowed)))
        scored = rows.dev if on_dev and rows.dev else rows.test
        before, after = (_figures(model, scored, has_insult=name == "hindi") for model in (whole, windowed))
        figures = {
            key: {"whole text": before[key], "anywhere": after[key], "change": after[key] - before[key]}
            for key in before
        }
        tables.append(Table.of(f"{name}, {preset}, {'dev' if on_dev else 'test'} rows", figures, "{:.3f}"))
    publish(out, {table.title: table.figures for table in tables}, *tables)


def _figures(model: khichdi.Classifier, rows: Rows, *, has_insult: bool) -> dict[str, float]:
    texts, labels = rows.texts, rows.labels["label"]
    is_abuse, column = np.equal(labels, _ABUSE), list(model.classes_["label"]).index(_ABUSE)
    harmless = [text for text, label in zip(texts, labels, strict=True) if label != _ABUSE]

    def measure(long: Sequence[str]) -> tuple[float, float, float]:
        ((classes, probabilities),) = model.model_.predict(long)
        is_flagged = classes == column
        return (
            roc_auc_score(is_abuse, probabilities[:, column]),
            is_flagged[is_abuse].mean(),
            is_flagged[~is_abuse].mean(),
        )

    figures = {"alone: macro F1": f1_score(labels, model.predict(texts)["label"], average="macro")}
    cases = {"alone": [texts]} | {
        f"among {count}": [_buried(texts, harmless, count, seed) for seed in range(_DRAWS)]
        for count in _HARMLESS_COMMENTS
    }
    for case, draws in cases.items():
        means = np.mean(list(map(measure, draws)), 0).tolist()
        figures |= zip((f"{case}: {name}" for name in ("AUC", "abuse flagged", "harmless flagged")), means, strict=True)
    if has_insult:
        words = " ".join(harmless).split()
        starts = random.Random(0).sample(range(len(words) - _WORDS_BEFORE), _TRIES)
        for case, ending in {"with the insult": [_INSULT], "with no insult": []}.items():
            tries = [" ".join(words[start : start + _WORDS_BEFORE] + ending) for start in starts]
            flagged = (model.predict(tries)["label"] == _ABUSE).sum()
            figures[f"{_WORDS_BEFORE} harmless words {case}: flagged of {_TRIES}"] = float(flagged)
    return figures


def _buried(texts: Sequence[str], harmless: Sequence[str], count: int, seed: int) -> list[str]:
    """Each text at a random place among harmless ones. Only a space parts them, so nothing shows where it is."""
    choose, long = random.Random(seed), []
    for text in texts:
        comments = choose.sample(harmless, count)
        comments.insert(choose.randint(0, count), text)
        long.append(" ".join(comments))
    return long
