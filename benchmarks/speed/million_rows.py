"""`khichdi predict` beside fastText on a long CSV file, file to file. Each run is a new process, start-up included."""

import sys
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import khichdi
from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import Setup, Timing
from benchmarks.harness.peers import FastText
from benchmarks.harness.results import Table
from benchmarks.speed.commands import Cost, cost_of, respelled
from benchmarks.speed.linear import EPOCHS, TASK
from khichdi.tables.writing import write_table
from recipes.common.svm import tokenised

_ROWS, _QUICK_ROWS, _ROUNDS = 1_000_000, 50_000, 3
_OURS, _PEER = "khichdi predict", "fastText"


def million_rows_table(setup: Setup) -> Iterator[Table]:
    """Both have the models of the job `fast`. A tenth of the rows shows whether memory grows."""
    data, most = comments("tamil", setup.data), _QUICK_ROWS if setup.quick else _ROWS
    kept = len(data.train.texts) // (10 if setup.quick else 1)
    texts, labels = data.train.texts[:kept], data.train.labels[TASK][:kept]
    with TemporaryDirectory() as scratch:
        ours, peer_model, source, target = (Path(scratch, name) for name in ("model", "model.bin", "in.csv", "out.csv"))
        FastText(tokenised(texts), labels, epochs=EPOCHS, threads=setup.threads).model.save_model(str(peer_model))
        khichdi.Classifier("fast", metric=data.metric).fit(texts, labels).save(ours)
        commands = {
            _OURS: [sys.executable, "-m", "khichdi", "predict", ours, source, "--out", target],
            _PEER: [sys.executable, "-m", "benchmarks.speed.fasttext_predict", peer_model, source, target],
        }
        new = [[text, number] for number, text in enumerate(islice(_distinct(data.train.texts), most))]
        rows, figures = [], {}
        for count in (most // 10, most):
            write_table(source, ["text", "id"], [new[:count]])
            costs: dict[str, list[Cost]] = {name: [] for name in commands}
            for name in commands if count < most else ():
                cost_of(commands[name])  # compiles, if this installation has not yet
            for name in [*commands] * (1 if setup.quick else _ROUNDS):
                target.unlink(missing_ok=True)
                costs[name].append(cost_of(commands[name]))
            times = {name: Timing.of([cost.seconds for cost in runs]) for name, runs in costs.items()}
            peaks = {name: max(cost.megabytes for cost in runs) for name, runs in costs.items()}
            speed_up = times[_PEER].median / times[_OURS].median
            rows.append(
                [f"{count:,}", *map(str, times.values()), f"{speed_up:.1f}×", *map("{:,.0f}".format, peaks.values())]
            )
            figures[str(count)] = {name: times[name]._asdict() | {"megabytes": peaks[name]} for name in commands}
    columns = ["rows", *commands, "speed-up", "our peak MB", "fastText's peak MB"]
    yield Table("A long file", columns, rows, figures)


def _distinct(texts: Sequence[str]) -> Iterator[str]:
    """Endless respelled copies, none like another or like one of these. A copy that repeats one gains a word."""
    random, seen = Random(0), set(texts)
    words = [word for text in texts for word in text.split()]
    for text in cycle(texts):
        copy = respelled(text, random)
        while copy in seen:
            copy += f" {random.choice(words)}"
        seen.add(copy)
        yield copy
