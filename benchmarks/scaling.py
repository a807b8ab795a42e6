"""The commands as users run them, each in a new process: Tamil, and ten times fewer or more rows."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import write_results
from benchmarks.sets import load_set
from khichdi.console import note, print_table
from khichdi.data.tables.writing import write_table

# A child's peak memory starts at its parent's size, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # at the peak


def benchmark_scaling(data: Path | None, out: Path) -> None:
    texts, labels = load_set("tamil", data).train
    rows = [list(row) for row in zip(texts, *labels.values(), strict=True)]
    tenth, whole = len(rows) // 10, len(rows)
    rows += _respelled(rows, copies=9)
    with TemporaryDirectory() as scratch:
        files = {count: Path(scratch, f"{count}.csv") for count in (100, tenth, whole, 10 * whole)}
        for count, file in files.items():
            write_table(file, ["text", *labels], [rows[:count]])

        def train(preset: str, count: int) -> Cost:
            model = Path(scratch, f"{preset}-{count}")
            return _run("train", files[count], "--label", "sent", "--label", "off", "--preset", preset, "--out", model)

        def predict(count: int) -> Cost:
            return _run("predict", Path(scratch, f"fast-{whole}"), files[count], "--out", Path(scratch, "scored.csv"))

        train("default", 100)  # compiles, if this installation has not yet
        costs = {
            "train, fast": {count: train("fast", count) for count in (tenth, whole, 10 * whole)},
            "train, default": {count: train("default", count) for count in (tenth, whole)},
            "predict, fast": {count: predict(count) for count in (whole, 10 * whole)},
        }
    table = []
    for job, by_rows in costs.items():
        for (count, cost), before in zip(by_rows.items(), [None, *by_rows.values()], strict=False):
            growth = [f"{now / then:.1f}×" for now, then in zip(cost, before, strict=True)] if before else []
            table.append([job, f"{count:,}", f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}", *growth])
    print_table(["command", "rows", "seconds", "peak MB", "time", "memory"], table)
    write_results(out, {job: {count: cost._asdict() for count, cost in each.items()} for job, each in costs.items()})


def _respelled(rows: list[list[str]], copies: int) -> list[list[str]]:
    """Copies in which a tenth of the words lose a letter, so that the vocabulary grows as with real rows."""
    random = np.random.default_rng(0)

    def respell(word: str) -> str:
        at = random.integers(len(word)) if random.random() < 0.1 else len(word)
        return word[:at] + word[at + 1 :]

    return [[" ".join(map(respell, text.split())), *labels] for _ in range(copies) for text, *labels in rows]


def _run(*arguments: object) -> Cost:
    note(f"khichdi {' '.join(map(str, arguments))}")
    command, start = [sys.executable, "-m", "khichdi", *map(str, arguments)], perf_counter()
    peak = subprocess.run([sys.executable, "-c", _LAUNCHER, *command], capture_output=True, check=True).stdout
    return Cost(perf_counter() - start, int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6)
