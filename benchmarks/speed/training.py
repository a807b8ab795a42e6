"""`khichdi train` on Tamil's two tasks, each run in a new process. With --against, an earlier version takes turns."""

import compileall
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import Setup
from benchmarks.harness.results import Table
from benchmarks.speed.commands import FEW_ROWS, SOURCE_ROOTS, TASKS, Cost, Files, run_khichdi

_THIS_CHECKOUT = Path(__file__).parents[2]
_ROWS_THAT_COMPILE = 1000  # on a hundred, the text kernels run as plain Python
_REPEATS = 5
_Costs = dict[str, Cost]  # by version


@dataclass(frozen=True)
class _Versions:
    """Each has a cache of compiled code, which starts empty."""

    checkouts: Mapping[str, Path]
    files: Files
    scratch: Path

    def train(self, preset: str, rows: int) -> _Costs:
        costs = {}
        for name, checkout in self.checkouts.items():
            model = self.scratch / "model"
            command = "train", self.files.table[rows], *TASKS, "--preset", preset, "--out", model
            costs[name] = run_khichdi(*command, compiled_in=self.scratch / name, source=checkout)
            rmtree(model)
        return costs

    def train_repeatedly(self, preset: str, rows: int) -> _Costs:
        """The medians."""
        turns = [self.train(preset, rows) for _ in range(_REPEATS)]
        by_version = {name: [turn[name] for turn in turns] for name in self.checkouts}
        return {name: Cost(*map(median, zip(*costs, strict=True))) for name, costs in by_version.items()}


def first_training_table(setup: Setup) -> Iterator[Table]:
    """The default preset with an empty cache. On the larger file the text kernels are compiled too."""
    costs = {}
    for rows in (FEW_ROWS, _ROWS_THAT_COMPILE):
        with _versions(setup, [rows]) as versions:
            costs[f"{rows:,} rows"] = versions.train("default", rows)
    yield _table("A first training with the default preset", costs)


def small_training_table(setup: Setup) -> Iterator[Table]:
    with _versions(setup, [FEW_ROWS, _ROWS_THAT_COMPILE]) as versions:
        costs = {"the first time": versions.train("fast", FEW_ROWS)}
        costs["repeated"] = versions.train_repeatedly("fast", FEW_ROWS)
        versions.train("fast", _ROWS_THAT_COMPILE)
        costs["after a larger job has compiled the text kernels"] = versions.train_repeatedly("fast", FEW_ROWS)
    yield _table(f"Training the fast preset on {FEW_ROWS} rows", costs)


def large_training_table(setup: Setup) -> Iterator[Table]:
    rows = 10 * len(comments("tamil", setup.data).train.texts)
    with _versions(setup, [_ROWS_THAT_COMPILE, rows]) as versions:
        versions.train("fast", _ROWS_THAT_COMPILE)
        costs = {f"{rows:,} rows": versions.train("fast", rows)}
    yield _table("Training the fast preset on ten times the rows", costs)


@contextmanager
def _versions(setup: Setup, row_counts: list[int]) -> Iterator[_Versions]:
    checkouts = {"ours": _THIS_CHECKOUT} | ({"earlier": setup.against} if setup.against else {})
    for checkout in checkouts.values():
        for root in SOURCE_ROOTS:
            compileall.compile_dir(checkout / root, quiet=1)  # as pip does when it installs
    with TemporaryDirectory() as scratch:
        yield _Versions(checkouts, Files(Path(scratch), setup, row_counts), Path(scratch))


def _table(title: str, costs: Mapping[str, _Costs]) -> Table:
    figures = {}
    for case, by_version in costs.items():
        ours, earlier = by_version["ours"], by_version.get("earlier")
        figures[case] = {"seconds": ours.seconds, "peak MB": ours.megabytes}
        if earlier:
            figures[case] |= {
                "earlier seconds": earlier.seconds,
                "earlier peak MB": earlier.megabytes,
                "share of its time": ours.seconds / earlier.seconds,
            }
    return Table.of(title, figures)
