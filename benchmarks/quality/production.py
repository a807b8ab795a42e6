"""Reasons, disguises and distillation, on the test rows of the fixed splits."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

import khichdi
from benchmarks.harness.measuring import in_turn, race, using_threads
from benchmarks.harness.peers import saved_size
from benchmarks.harness.results import Table, publish
from benchmarks.harness.sets import LabelledSet, apart_from, load_set
from khichdi.evaluation.disguises import DISGUISES, disguised
from khichdi.fit.distillation import distil
from khichdi.model.folders import open_classifier
from khichdi.model.reasons import Reason
from khichdi.runtime.console import note
from khichdi.text.tokens import Token
from recipes.common.svm import score

_SETS = ["hindi", "bengali", "joshi", "kannada"]
_REMOVED_WORDS, _EXPLAINED_TEXTS = 3, 300
_Models = dict[str, tuple[khichdi.Classifier, LabelledSet]]


def benchmark_production(data: Path | None, teacher: Path | None, out: Path) -> None:
    sets, models = {name: load_set(name, data) for name in _SETS}, {}
    for name, labelled in sets.items():
        for preset in ("fast", "default"):
            note(f"{name}: {preset}")
            model = khichdi.Classifier(preset, metric=labelled.metric).fit(*labelled.train, dev=labelled.dev)
            models[f"{name}, {preset}"] = model, labelled
    if teacher:
        models["kannada, teacher"] = khichdi.Classifier.of(open_classifier(teacher)), sets["kannada"]
    tables = [_reasons(models), _disguises(models), *([_distillation(models, data)] if teacher else [])]
    publish(out, {table.title: table.figures for table in tables}, *tables)


def _reasons(models: _Models) -> Table:
    figures = {name: _falls(model, data.test.texts[:_EXPLAINED_TEXTS]) for name, (model, data) in models.items()}
    return Table.of(f"Fall in the answer's probability without {_REMOVED_WORDS} words", figures, "{:.3f}")


def _falls(model: khichdi.Classifier, texts: list[str]) -> dict[str, float]:
    """For the first task: remove the reasons, or as many random words. A word is removed wherever it occurs."""
    task, choose = next(iter(model.classes_)), random.Random(0)
    reasons, drawn = model.explain(texts, _REMOVED_WORDS)[task], []
    for text, text_reasons in zip(texts, reasons, strict=True):
        tokens, starts = khichdi.tokenize(text), {reason.start for reason in text_reasons}
        words = choose.sample(sorted(set(tokens)), len({token for token in tokens if token.start in starts}))
        drawn.append([token for token in tokens if token in words])
    is_answer = model.predict(texts)[task][:, None] == model.classes_[task]

    def fall(changed: Iterable[str]) -> float:
        return float(np.mean((model.predict_proba(texts)[task] - model.predict_proba(list(changed))[task])[is_answer]))

    removed = {"its reasons": reasons, "random words": drawn}
    return {name: fall(map(_without, texts, places)) for name, places in removed.items()}


def _without(text: str, places: Sequence[Reason | Token]) -> str:
    for place in places:
        text = text[: place.start] + " " * (place.end - place.start) + text[place.end :]
    return text


def _disguises(models: _Models) -> Table:
    figures: dict[str, dict[str, float]] = {disguise: {} for disguise in DISGUISES}
    for name, (model, data) in models.items():
        texts, labels = data.test
        plain, *changed = (
            [score(labels[task], answers, "macro-f1") for task, answers in model.predict(version).items()]
            for version in [texts, *(disguised(texts, disguise) for disguise in DISGUISES)]
        )
        for by_model, scores in zip(figures.values(), changed, strict=True):
            by_model[name] = float(np.subtract(scores, plain).min())
    return Table.of("Change in macro F1, of the task that loses most", figures, "{:+.3f}")


def _distillation(models: _Models, folder: Path | None) -> Table:
    """The students learn from the Kannada and Malayalam training texts, less any that Kannada's dev or test has."""
    teacher, data = models["kannada, teacher"]
    texts = apart_from(data.train.texts + load_set("malayalam", folder).train.texts, data.dev, data.test)
    compared = {
        "teacher": teacher,
        "fast student": khichdi.Classifier.of(distil(teacher.model_, texts, "fast").student),
        "fast, from the labels": models["kannada, fast"][0],
        "compact student": khichdi.Classifier.of(distil(teacher.model_, texts, "compact").student),
    }
    figures = {name: _quality(model, data) for name, model in compared.items()}
    with using_threads(1):
        halves = data.test.texts[::2], data.test.texts[1::2]
        times = race({name: in_turn(model.predict, halves) for name, model in compared.items()}, rounds=2)
    for name, timing in times.items():
        rate, speed_up = len(halves[0]) / timing.mean, times["teacher"].mean / timing.mean
        figures[name] |= {"texts a second": rate, "speed-up": speed_up}
    return Table.of("Distillation on Kannada, one core", figures)


def _quality(model: khichdi.Classifier, data: LabelledSet) -> dict[str, float]:
    answers = model.predict(data.test.texts)
    scores = {f"{task} F1": score(data.test.labels[task], answers[task], data.metric) for task in answers}
    return scores | {"MB": saved_size(model) / 1e6}
