"""`khichdi serve` answering single comments, sent by a generator that shares its cores.

Requests are due on a fixed schedule, and each is timed from when it was due. So a server that
stalls cannot hide that by slowing its clients down.
"""

import asyncio
import gc
import json
import re
import subprocess
import sys
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

import khichdi
from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import timed
from benchmarks.harness.results import Table, publish
from khichdi.console import note
from khichdi.data.public.catalogue import find_data

_CONNECTIONS, _STRETCHES = 64, 5
_DEADLINE_MS, _TRIAL_SECONDS = 20, 3
_RATES = np.geomspace(50, 25_600, 127).astype(int).tolist()  # 5% apart


def benchmark_serving(data: Path | None, rate: int, seconds: int, out: Path) -> None:
    tamil = comments("tamil", find_data(data, ["dravidian"]))
    requests, stretches = list(map(_request, tamil.test.texts)), {}
    with TemporaryDirectory() as folder:
        khichdi.Classifier("fast").fit(*tamil.train).save(folder)
        command = [sys.executable, "-m", "khichdi", "serve", folder, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                gc.freeze()  # or the generator's own pauses would count against the server
                offer = partial(_offer, _port_of(server), requests)
                offer(rate, 1)
                for at in range(1, _STRETCHES + 1):
                    figures = offer(rate, seconds / _STRETCHES)
                    megabytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])) * 1024 / 1e6
                    stretches[f"to {at * seconds // _STRETCHES} s"] = figures | {"server's MB": megabytes}
                highest = capacity(lambda trial: offer(trial, _TRIAL_SECONDS)["p99, ms"])
            finally:
                server.terminate()
    steady = Table.of(f"With an offered load of {rate:,} requests a second", stretches)
    limit = Table.of("Capacity", {f"99% answered within {_DEADLINE_MS} ms": {"requests a second": highest}})
    publish(out, {"rate": rate, "stretches": stretches, "capacity": highest}, steady, limit)


def capacity(p99_at: Callable[[int], float]) -> int:
    """The highest offered load whose 99th percentile meets the deadline, by bisection; 0 if none does."""
    return [0, *_RATES][bisect(_RATES, float(_DEADLINE_MS), key=p99_at)]


def _offer(port: int, requests: Sequence[bytes], rate: int, seconds: float) -> dict[str, float]:
    note(f"Offering {rate:,} requests a second for {seconds:g} s")
    waits, elapsed = timed(asyncio.run, _load(port, requests, rate, int(rate * seconds)))
    percentiles = {f"p{at}, ms": 1e3 * np.percentile(waits, at, method="higher") for at in (50, 99, 100)}
    refused = int(np.isinf(waits).sum())
    return {"answered a second": (len(waits) - refused) / elapsed, "refused": refused, **percentiles}


def _port_of(server: subprocess.Popen[str]) -> int:
    said = server.stderr.readline().strip() if server.stderr else ""
    if not said.startswith("Listening"):
        raise khichdi.InputError(f"the server did not start: {said}")
    return int(said.rpartition(":")[2])


def _request(text: str) -> bytes:
    body = json.dumps({"text": text}).encode()
    head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


async def _load(port: int, requests: Sequence[bytes], rate: int, count: int) -> NDArray:
    """Each request's seconds, or infinity for a refusal. A client library would take a core for itself."""
    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(min(_CONNECTIONS, rate))]
    waits, numbers, start = np.full(count, np.inf), iter(range(count)), perf_counter()

    async def send(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        for number in numbers:
            due = start + number / rate
            await asyncio.sleep(due - perf_counter())
            writer.write(requests[number % len(requests)])
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
            if head.startswith(b"HTTP/1.1 200"):
                waits[number] = perf_counter() - due
        writer.close()

    await asyncio.gather(*(send(*connection) for connection in connections))
    return waits
