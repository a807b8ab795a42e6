"""Our presets beside a tuned SVM and fastText, all trained on the same rows."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import khichdi
from benchmarks.harness.measuring import using_threads
from benchmarks.harness.peers import TRAINERS, score
from benchmarks.harness.results import write_json
from benchmarks.harness.sets import NINE_TASKS, OTHER_SETS, LabelledSet, load_set
from khichdi.console import note, print_table
from khichdi.data.public import splits


class Result(NamedTuple):
    scores: dict[str, float]  # by task
    training_seconds: float  # all tasks, tuning included
    texts: int
    prediction_seconds: float  # one task
    size: int


def benchmark_accuracy(
    data: Path | None, names: Sequence[str] | None, systems: Sequence[str], *, no_dev: bool, out: Path
) -> None:
    sets = [load_set(name, data, no_dev=no_dev) for name in names or (OTHER_SETS if no_dev else NINE_TASKS)]
    # Compilation happens once for an installation, and is no part of the times.
    texts, labels = zip(*splits.sample("hindi").train, strict=True)
    khichdi.Classifier("default" if "default" in systems else "fast", device="cpu").fit(texts, labels).predict(texts)
    results = {each.name: {system: _measure(system, each) for system in systems} for each in sets}

    scores: dict[tuple[str, str], list[float]] = {
        (f"{each.name} {task}", each.metric): [result.scores[task] for result in results[each.name].values()]
        for each in sets
        for task in each.train.labels
    }
    means = list(map(mean, zip(*scores.values(), strict=True)))
    scores[f"mean of {len(scores)}", ""] = means
    print_table(["test score", "", *systems], ([*key, *(f"{n:.4f}" for n in row)] for key, row in scores.items()))

    def total(of: Sequence[Result]) -> Result:
        return Result({}, *map(sum, list(zip(*of, strict=True))[1:]))

    totals = {"all": {system: total([row[system] for row in results.values()]) for system in systems}}
    for title, cell in {
        "training, seconds": lambda result: f"{result.training_seconds:.1f}",
        "texts a second, one core": lambda result: f"{result.texts / result.prediction_seconds:,.0f}",
        "model, MB": lambda result: f"{result.size / 1e6:.1f}",
    }.items():
        print()
        print_table([title, *systems], ([name, *map(cell, row.values())] for name, row in (results | totals).items()))
    records = {name: {system: each._asdict() for system, each in row.items()} for name, row in results.items()}
    write_json(out, {"no_dev": no_dev, "means": dict(zip(systems, means, strict=True)), "sets": records})


def _measure(system: str, data: LabelledSet) -> Result:
    note(f"{data.name}: {system}")
    with TemporaryDirectory() as scratch:
        start = perf_counter()
        model = TRAINERS[system](data, Path(scratch))
        training_seconds = perf_counter() - start

    # One pass over texts that the model has never met, so that no cache can help.
    seen = {*data.train.texts, *(data.dev.texts if data.dev else [])}
    unseen = [text for text in dict.fromkeys(data.test.texts) if text not in seen]
    predict = next(iter(model.predictors.values()))
    with using_threads(1):
        predict(data.train.texts[:200])
        start = perf_counter()
        predict(unseen)
        prediction_seconds = perf_counter() - start

    texts, labels = data.test
    scores = {task: score(labels[task], each(texts), data.metric) for task, each in model.predictors.items()}
    return Result(scores, training_seconds, len(unseen), prediction_seconds, model.size)
