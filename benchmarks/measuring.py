"""Timing rivals fairly, and recording what they ran on."""

import json
import os
import platform
import re
from collections.abc import Callable, Mapping
from importlib.metadata import distributions
from pathlib import Path
from statistics import mean, median
from time import perf_counter
from typing import Any, NamedTuple

from khichdi.console import note
from khichdi.data.files import write_text

_PACKAGES = {"fasttext", "gensim", "numba", "numpy", "scikit-learn", "torch", "transformers", "triton"}


class Timing(NamedTuple):
    """Seconds for one call."""

    median: float
    least: float
    most: float
    mean: float

    def __str__(self) -> str:
        scale, unit = (1, "s") if self.median >= 1 else (1e3, "ms") if self.median >= 1e-3 else (1e6, "µs")
        return f"{self.median * scale:.3g} {unit} ({self.least * scale:.3g}–{self.most * scale:.3g})"


def race(jobs: Mapping[str, Callable[[], object]], *, rounds: int, calls: int = 1) -> dict[str, Timing]:
    """Time warmed-up jobs in turn, so that a drift in the machine's speed falls on all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = perf_counter()
            for _ in range(calls):
                job()
            seconds[name].append((perf_counter() - start) / calls)
    return {name: Timing(median(each), min(each), max(each), mean(each)) for name, each in seconds.items()}


def write_results(path: Path, results: Mapping[str, Any]) -> None:
    cpu_info = Path("/proc/cpuinfo")
    processor = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    machine = {
        "processor": processor[1] if processor else platform.processor(),
        "cores": os.cpu_count(),
        "versions": {each.name: each.version for each in distributions() if each.name in _PACKAGES},
    }
    write_text(path, json.dumps({"machine": machine, **results}, indent=1) + "\n")
    note(f"Wrote {path}")
