"""`khichdi serve` and its peer answering single comments, sent by a generator that shares its cores.

Requests are due on a fixed schedule, and each is timed from when it was due. So a server that
stalls cannot hide that by slowing its clients down.
"""

import asyncio
import gc
import json
import re
import shutil
import signal
import subprocess
import sys
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import numpy as np
from numpy.typing import NDArray

import khichdi
from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import timed
from benchmarks.harness.peers import FastText
from benchmarks.harness.results import Table, publish
from khichdi.data.public.catalogue import find_data
from khichdi.runtime.console import note
from recipes.common.svm import tokenised

_CONNECTIONS, _STRETCHES = 64, 5
_DEADLINE_MS, _TRIAL_SECONDS = 20, 3
_RELOADS, _PEER, _PEER_EPOCHS = 10, "FastAPI around fastText", 10
_LENGTH = re.compile(rb"content-length: (\d+)")
_RATES = np.geomspace(50, 25_600, 127).astype(int).tolist()  # 5% apart


def benchmark_serving(data: Path | None, rate: int, seconds: int, out: Path) -> None:
    tamil = comments("tamil", find_data(data, ["dravidian"]))
    requests, stretches = list(map(_request, tamil.test.texts)), {}
    with TemporaryDirectory() as scratch:
        folder, model = Path(scratch, "model"), khichdi.Classifier("fast").fit(*tamil.train)
        model.save(folder)
        with started("khichdi", "serve", folder, "--port", "0") as (server, port):
            offer = partial(_offer, port, requests)
            offer(rate, 1)
            for at in range(1, _STRETCHES + 1):
                stretches[f"to {at * seconds // _STRETCHES} s"] = offer(rate, seconds / _STRETCHES) | _memory(server)
            highest = {"khichdi": _capacity_of(port, requests)}
            reloading = _while_reloading(server, model, folder, partial(offer, rate))
        for task, labels in tamil.train.labels.items():
            peer = FastText(tokenised(tamil.train.texts), labels, epochs=_PEER_EPOCHS, threads=2)
            peer.model.save_model(f"{scratch}/{task}.bin")
        with started("benchmarks.speed.fasttext_server", scratch) as (_, port):
            _offer(port, requests, rate, 1)
            highest[_PEER] = _capacity_of(port, requests)
    ratios = {name: highest["khichdi"] / capacity if capacity else np.nan for name, capacity in highest.items()}
    limits = {
        name: {"requests a second": capacity, "khichdi's is, times": ratios[name]} for name, capacity in highest.items()
    }
    publish(
        out,
        {"rate": rate, "stretches": stretches, "reloading": reloading}
        | {"capacity": highest["khichdi"], "peer_capacity": highest[_PEER], "ratio": ratios[_PEER]},
        Table.of(f"With an offered load of {rate:,} requests a second", stretches),
        Table.of("The same load, while a rule is added and SIGHUP sent each second", {"reloading": reloading}),
        Table.of(f"Capacity: 99% answered within {_DEADLINE_MS} ms", limits),
    )


@contextmanager
def started(module: str, *arguments: object) -> Iterator[tuple[subprocess.Popen[str], int]]:
    """A server, and its port."""
    with subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], stderr=PIPE, text=True) as server:
        try:
            said = _next_note(server)
            while said.startswith("Warning"):  # fastText has one for each model
                said = _next_note(server)
            if not said.startswith("Listening"):
                raise khichdi.InputError(f"the server did not start: {said}")
            gc.freeze()  # or the generator's own pauses would count against the server
            yield server, int(said.rpartition(":")[2])
        finally:
            server.terminate()


def _while_reloading(
    server: subprocess.Popen[str], model: khichdi.Classifier, folder: Path, offer: Callable[[float], dict[str, float]]
) -> dict[str, float]:
    """The folders are written beforehand, and `folder` links to each in turn, so that saving takes no core."""
    task, labels = next(iter(model.classes_.items()))
    versions = [folder.with_name(f"version{at}") for at in range(_RELOADS)]
    for version in versions:
        model.flag(version.name, labels[0], task=task).save(version)
    shutil.rmtree(folder)

    def reload(version: Path) -> bool:
        sleep(1)
        folder.unlink(missing_ok=True)
        folder.symlink_to(version)
        server.send_signal(signal.SIGHUP)
        return _next_note(server).startswith("Took up")

    with ThreadPoolExecutor(1) as pool:
        reloads = [pool.submit(reload, version) for version in versions]
        figures = offer(2 * _RELOADS)
        taken = sum(reload.done() and reload.result() for reload in reloads)
    return {"models taken up": taken} | figures | _memory(server)


def _capacity_of(port: int, requests: Sequence[bytes]) -> int:
    return capacity(lambda rate: _offer(port, requests, rate, _TRIAL_SECONDS)["p99, ms"])


def capacity(p99_at: Callable[[int], float]) -> int:
    """The highest offered load whose 99th percentile meets the deadline, by bisection; 0 if none does."""
    return [0, *_RATES][bisect(_RATES, float(_DEADLINE_MS), key=p99_at)]


def _offer(port: int, requests: Sequence[bytes], rate: int, seconds: float) -> dict[str, float]:
    note(f"Offering {rate:,} requests a second for {seconds:g} s")
    waits, elapsed = timed(asyncio.run, _load(port, requests, rate, int(rate * seconds)))
    percentiles = {f"p{at}, ms": 1e3 * np.percentile(waits, at, method="higher") for at in (50, 99, 100)}
    refused = int(np.isinf(waits).sum())
    return {"answered a second": (len(waits) - refused) / elapsed, "refused or dropped": refused, **percentiles}


def _next_note(server: subprocess.Popen[str]) -> str:
    return server.stderr.readline().strip() if server.stderr else ""


def _memory(server: subprocess.Popen[str]) -> dict[str, float]:
    return {"server's MB": int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])) * 1024 / 1e6}


def _request(text: str) -> bytes:
    body = json.dumps({"text": text}).encode()
    head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


async def _load(port: int, requests: Sequence[bytes], rate: int, count: int) -> NDArray:
    """Each request's seconds, or infinity if it failed. A client library would take a core for itself."""
    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(min(_CONNECTIONS, rate))]
    waits, numbers, start = np.full(count, np.inf), iter(range(count)), perf_counter()

    async def send(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        for number in numbers:
            due = start + number / rate
            early = due - perf_counter()
            if early > 0:
                await asyncio.sleep(early)
            try:
                writer.write(requests[number % len(requests)])
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(_LENGTH.findall(head)[0]))
            except (ConnectionError, asyncio.IncompleteReadError):
                break
            if head.startswith(b"HTTP/1.1 200"):
                waits[number] = perf_counter() - due
        writer.close()

    await asyncio.gather(*(send(*connection) for connection in connections))
    return waits
