"""Timing our code and its peers under the same conditions."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import mean, median
from time import perf_counter
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from threadpoolctl import threadpool_limits

Job = Callable[[], object]


@dataclass(frozen=True, kw_only=True)
class Setup:
    data: Path | None = None  # None for made-up comments
    threads: int
    quick: bool = False
    backbone: str | None = None  # None for random weights
    gpu_only: bool = False
    against: Path | None = None  # a checkout of an earlier version

    @property
    def devices(self) -> list[str]:
        devices = [] if self.gpu_only else ["cpu"]
        if torch.cuda.is_available():
            devices.append("cuda")
        return devices


class Timing(NamedTuple):
    """Seconds for one call."""

    median: float
    least: float
    most: float
    mean: float

    @classmethod
    def of(cls, seconds: list[float]) -> "Timing":
        return cls(median(seconds), min(seconds), max(seconds), mean(seconds))

    def __str__(self) -> str:
        scale, unit = (1, "s") if self.most >= 1 else (1e3, "ms") if self.most >= 1e-3 else (1e6, "µs")
        return f"{self.median * scale:.3g} {unit} ({self.least * scale:.3g}–{self.most * scale:.3g})"


class Work(NamedTuple):
    """The least work that one call must do. Padding, copies and bookkeeping do not count."""

    flops: float
    bytes: float  # read and written
    dtype: torch.dtype = torch.float32


class Row(NamedTuple):
    job: str
    case: str
    peer: str
    our_time: Timing
    peer_time: Timing
    work: Work
    device: str = "cpu"
    threads: int | None = None  # if not the setup's

    @property
    def speed_up(self) -> float:
        return self.peer_time.median / self.our_time.median


def race(jobs: Mapping[str, Job], *, rounds: int, calls: int = 1) -> dict[str, Timing]:
    """Time warmed-up jobs in turn, so that a drift in the machine's speed falls on all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            _wait_for_gpu()
            start = perf_counter()
            for _ in range(calls):
                job()
            _wait_for_gpu()
            seconds[name].append((perf_counter() - start) / calls)
    return {name: Timing.of(runs) for name, runs in seconds.items()}


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result of one call, and its seconds."""
    start = perf_counter()
    return job(*arguments), perf_counter() - start


def beside_ours(times: Mapping[str, Timing], job: str, case: str, work: Work, **where: Any) -> Iterator[Row]:
    """A row for each peer."""
    return (Row(job, case, peer, times["ours"], times[peer], work, **where) for peer in times if peer != "ours")


def in_turn(step: Callable[[Any], object], inputs: Iterable) -> Job:
    """Each call takes the next input."""
    return partial(next, map(step, cycle(inputs)))


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    with threadpool_limits(count), patch.dict(os.environ, OMP_NUM_THREADS=str(count)):  # for our own, and commands
        yield
    torch.set_num_threads(before)


def _wait_for_gpu() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
