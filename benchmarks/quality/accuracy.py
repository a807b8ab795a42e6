"""Our presets beside tuned peers, all trained on the same rows and the same tokens."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.harness.measuring import timed, using_threads
from benchmarks.harness.peers import TRAINERS
from benchmarks.harness.results import Table, publish
from benchmarks.harness.sets import NINE_TASKS, OTHER_SETS, LabelledSet, load_set
from khichdi.data.public import splits
from khichdi.runtime.console import note
from recipes.common.svm import Rows, score


class Result(NamedTuple):
    scores: dict[str, float]  # by task
    training_seconds: float  # all tasks, tuning included
    texts: int
    prediction_seconds: float  # one task
    size: int


def benchmark_accuracy(
    data: Path | None, names: Sequence[str] | None, systems: Sequence[str], *, no_dev: bool, threads: int, out: Path
) -> None:
    sets = [load_set(name, data, no_dev=no_dev) for name in names or (OTHER_SETS if no_dev else NINE_TASKS)]
    # A first run compiles our kernels and starts the peers' processes, so it is not timed.
    sample = splits.sample("hindi")
    parts = [Rows.of(part, ["label"]) for part in (sample.train, sample.dev, sample.test)]
    for system in systems:
        _measure(system, LabelledSet("warm-up", "macro-f1", *parts), threads)
    results = {}
    scores = {}
    for labelled in sets:
        by_system = {system: _measure(system, labelled, threads) for system in systems}
        results[labelled.name] = by_system
        for task in labelled.train.labels:
            row_name = f"{labelled.name} {task}, {labelled.metric}"
            scores[row_name] = {system: result.scores[task] for system, result in by_system.items()}
    means = {system: mean(row[system] for row in scores.values()) for system in systems}
    totals = {system: _total([row[system] for row in results.values()]) for system in systems}

    def table(title: str, figure: Callable[[Result], float]) -> Table:
        rows = (results | {"all": totals}).items()
        return Table.of(title, {name: {system: figure(row[system]) for system in systems} for name, row in rows})

    records = {name: {system: result._asdict() for system, result in row.items()} for name, row in results.items()}
    publish(
        out,
        {"no_dev": no_dev, "threads": threads, "means": means, "sets": records},
        Table.of("Test score", scores | {f"mean of {len(scores)}": means}, "{:.4f}"),
        table("Training and tuning, seconds", lambda result: result.training_seconds),
        table("Texts a second, one core", lambda result: result.texts / result.prediction_seconds),
        table("Model, MB", lambda result: result.size / 1e6),
    )


def _total(results: Sequence[Result]) -> Result:
    return Result({}, *map(sum, list(zip(*results, strict=True))[1:]))


def _measure(system: str, data: LabelledSet, threads: int) -> Result:
    note(f"{data.name}: {system}")
    with using_threads(threads):
        model, training_seconds = timed(TRAINERS[system], data, threads)
    unseen, first_task = data.unseen_texts(), next(iter(data.test.labels))
    with using_threads(1):
        model.predict(first_task, data.train.texts[:200])
        _, prediction_seconds = timed(model.predict, first_task, unseen)
    texts, labels = data.test
    scores = {task: score(true, model.predict(task, texts), data.metric) for task, true in labels.items()}
    return Result(scores, training_seconds, len(unseen), prediction_seconds, model.size)
