"""The commands as users run them, each in a new process: starting, compiling, and ten times the rows."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import Setup, Timing
from benchmarks.harness.results import Table
from khichdi.storage.files import write_text
from khichdi.tables.writing import write_table

# A child's peak memory starts at its parent's size, so a small launcher starts each command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
TASKS = ["--label", "sent", "--label", "off"]
FEW_ROWS = 100
SOURCE_ROOTS = "engine", "kernels"


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # at the peak


def start_up_table(setup: Setup) -> Iterator[Table]:
    """On so few rows that starting is nearly all of the time. An earlier version takes turns with this one."""
    rows, figures = [], dict[str, dict]()
    with TemporaryDirectory() as scratch:
        files = Files(Path(scratch), setup, [1, FEW_ROWS])
        commands = _starts(files, Path(scratch, "model"))
        earlier = _starts(files, Path(scratch, "earlier")) if setup.against and not setup.quick else {}
        run_khichdi(*commands.pop("train"))
        if earlier:
            run_khichdi(*earlier.pop("train"), source=setup.against)
        for at, (name, command) in enumerate(commands.items()):
            runs = {"ours": partial(run_khichdi, *command, compiled_in=Path(scratch, f"cache-{at}"))}
            if name in earlier and "ready:" not in name:
                runs["earlier"] = partial(
                    run_khichdi, *earlier[name], compiled_in=Path(scratch, f"old-{at}"), source=setup.against
                )
            turns = [[run().seconds for run in runs.values()] for _ in range(4 if setup.quick else 8)]
            figures[name] = {}
            rows.append([name])
            for side, (first, *later) in zip(runs, zip(*turns, strict=True), strict=True):
                figures[name][side] = {"compiled": Timing.of(later)._asdict(), "first": first}
                rows[-1] += [str(Timing.of(later)), f"{first:.1f} s"]
    header = ["khichdi", "in a new process", "the first time"]
    if earlier:
        header += ["earlier version", "its first time"]
    yield Table("Start-up", header, [row + [""] * (len(header) - len(row)) for row in rows], figures)


def _starts(files: "Files", model: Path) -> dict[str, list[object]]:
    return {
        "train": ["train", files.table[FEW_ROWS], *TASKS, "--preset", "fast", "--out", model],
        "--help": ["--help"],
        "predict, fast, one line": ["predict", model, files.lines[1]],
        "predict, ready:abuse, one line": ["predict", "ready:abuse", files.lines[1]],
        "predict, fast, 100 lines": ["predict", model, files.lines[FEW_ROWS]],
    }


def scaling_table(setup: Setup) -> Iterator[Table]:
    """Tamil's two tasks, with no dev file."""
    whole = len(comments("tamil", setup.data).train.texts)
    tenth, tenfold = whole // 10, whole * 10
    with TemporaryDirectory() as scratch:
        files = Files(Path(scratch), setup, [FEW_ROWS, tenth, whole, tenfold])

        def train(preset: str, count: int) -> Cost:
            model = Path(scratch, f"{preset}-{count}")
            return run_khichdi("train", files.table[count], *TASKS, "--preset", preset, "--out", model)

        def predict(count: int) -> Cost:
            return run_khichdi(
                "predict", Path(scratch, f"fast-{whole}"), files.table[count], "--out", Path(scratch, "a.csv")
            )

        def embed(count: int) -> Cost:
            return run_khichdi(
                "embed", files.lines[count], "--threads", setup.threads, "--out", Path(scratch, "vectors.bin")
            )

        jobs: dict[str, tuple[Callable[[int], Cost], list[int]]] = {
            "train --preset fast": (partial(train, "fast"), [tenth, whole, tenfold]),
            "train": (partial(train, "default"), [tenth, whole]),
            "predict, fast": (predict, [whole, tenfold]),
            "embed": (embed, [tenth, whole, tenfold]),
        }
        train("default", FEW_ROWS)  # compiles, if this installation has not yet
        costs = {name: {count: job(count) for count in counts} for name, (job, counts) in jobs.items()}
    rows = []
    for name, by_rows in costs.items():
        for (count, cost), before in zip(by_rows.items(), [None, *by_rows.values()], strict=False):
            growth = [f"{now / then:.1f}×" for now, then in zip(cost, before, strict=True)] if before else ["", ""]
            rows.append([name, f"{count:,}", f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}", *growth])
    figures = {name: {count: cost._asdict() for count, cost in by_count.items()} for name, by_count in costs.items()}
    yield Table("Scaling", ["khichdi", "rows", "seconds", "peak MB", "time grew", "memory grew"], rows, figures)


class Files:
    """Tamil's first rows, then copies in which a tenth of the words lose a letter, so that the vocabulary grows."""

    def __init__(self, folder: Path, setup: Setup, counts: list[int]) -> None:
        random = Random(0)
        self.table, self.lines = ({count: folder / f"{count}.{kind}" for count in counts} for kind in ("csv", "txt"))
        texts, labels = comments("tamil", setup.data).train
        rows = [list(row) for row in zip(texts, *labels.values(), strict=True)]
        copies = rows * ((max(counts) - 1) // len(rows))
        rows += [[respelled(text, random), *labels] for text, *labels in copies]
        for count in counts:
            write_table(self.table[count], ["text", *labels], [rows[:count]])
            write_text(self.lines[count], "".join(" ".join(text.split()) + "\n" for text, *_ in rows[:count]))


def respelled(text: str, random: Random) -> str:
    def shortened(word: str) -> str:
        at = random.randrange(len(word))
        return word[:at] + word[at + 1 :]

    return " ".join(shortened(word) if random.random() < 0.1 else word for word in text.split())


def run_khichdi(*arguments: object, compiled_in: Path | None = None, source: Path | None = None) -> Cost:
    """`source` is a checkout to run, in place of this one."""
    settings = {"NUMBA_CACHE_DIR": str(compiled_in)} if compiled_in else {}
    if source:
        settings["PYTHONPATH"] = os.pathsep.join(str(source / root) for root in SOURCE_ROOTS)
    return cost_of([sys.executable, "-m", "khichdi", *arguments], **settings)


def cost_of(arguments: Sequence[object], **settings: str) -> Cost:
    """With these environment variables."""
    command, environment = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)], os.environ | settings
    seconds, peak = map(float, subprocess.run(command, env=environment, capture_output=True, check=True).stdout.split())
    return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
