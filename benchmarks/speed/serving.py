"""`khichdi serve` under a steady load of single comments, from a generator on the same cores.

Requests are due on a fixed schedule, and each is timed from when it was due. So a server that
stalls cannot hide that by slowing its clients down.
"""

import asyncio
import gc
import json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

import khichdi
from benchmarks.harness.made_up import comments
from benchmarks.harness.results import Table, write_json
from khichdi.console import note
from khichdi.data.public.catalogue import find_data
from khichdi.evaluation.reports.sections import Terminal

_CONNECTIONS, _STRETCHES = 64, 5


def benchmark_serving(data: Path | None, rate: int, seconds: int, out: Path) -> None:
    tamil = comments("tamil", find_data(data, ["dravidian"]))
    requests, figures = list(map(_request, tamil.test.texts)), {}
    with TemporaryDirectory() as folder:
        khichdi.Classifier("fast").fit(*tamil.train).save(folder)
        command = [sys.executable, "-m", "khichdi", "serve", folder, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                gc.freeze()  # or the generator's own pauses would count against the server
                port = _port_of(server)
                asyncio.run(_load(port, requests, rate, rate))
                note(f"Sending {rate:,} requests a second for {seconds} seconds")
                for stretch in range(1, _STRETCHES + 1):
                    start = perf_counter()
                    waits = asyncio.run(_load(port, requests, rate, rate * seconds // _STRETCHES))
                    figures[f"to {stretch * seconds // _STRETCHES} s"] = {
                        "answered a second": np.isfinite(waits).sum() / (perf_counter() - start),
                        "refused": int(np.isinf(waits).sum()),
                        **{f"p{at}, ms": 1e3 * np.percentile(waits, at, method="higher") for at in (50, 99, 100)},
                        "server's MB": _megabytes(server.pid),
                    }
            finally:
                server.terminate()
    table = Table.of("Serving", figures)
    table.show(Terminal())
    write_json(out, {"rate": rate, "stretches": figures})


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
    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(_CONNECTIONS)]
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


def _megabytes(process: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process)])) * 1024 / 1e6
