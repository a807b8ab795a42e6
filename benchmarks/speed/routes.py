"""The time of one request on each of the server's routes, as a client that connects anew for each would see it."""

import json
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np

from benchmarks.harness.measuring import timed
from benchmarks.harness.results import Table, publish
from benchmarks.speed.serving import started

_CORAL_MS = 800  # after which it gives up
_COMMENTS = [
    "kya mast movie hai yaar, climax dekh ke maza aa gaya",
    "tu bilkul bewakoof hai. dobara yahan mat aana",
    "ये फ़िल्म शानदार है। गाने भी बहुत अच्छे हैं",
    "padam semma mass, aana second half konjam slow",
]
_LONGEST_BYTES = 20_000  # nearly all that Perspective took
_OPENER = build_opener(ProxyHandler({}))


def benchmark_routes(models: Sequence[str], requests: int, out: Path) -> None:
    figures = {}
    for model in models:
        with started("khichdi", "serve", model, "--port", "0") as (_, port):
            by_text = [
                _requests_for(f"{text} {number}") for number, text in enumerate(islice(cycle(_COMMENTS), requests))
            ]
            figures[model] = {case: _times(port, [by_case[case] for by_case in by_text]) for case in by_text[0]}
    tables = [Table.of(f"One request to {model}, where Coral waits {_CORAL_MS} ms", figures[model]) for model in models]
    publish(out, figures, *tables)


def _requests_for(text: str) -> dict[str, tuple[str, dict]]:
    """By case, a path and a body."""
    analyze = "/v1alpha1/comments:analyze"
    toxicity = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}}
    long_text = f"{text}. " * (_LONGEST_BYTES // len(f"{text}. ".encode()))
    return {
        "/predict": ("/predict", {"text": text}),
        "/predict, masked": ("/predict", {"text": text, "mask": True}),
        "/v1/moderations": ("/v1/moderations", {"input": text}),
        "analyze, as Coral asks": (analyze, toxicity | {"languages": ["en"]}),
        "analyze, with spans and language": (analyze, toxicity | {"spanAnnotations": True}),
        "analyze, 20 kB": (analyze, toxicity | {"comment": {"text": long_text}, "languages": ["en"]}),
    }


def _times(port: int, requests: Sequence[tuple[str, dict]]) -> dict[str, float]:
    seconds = [timed(_post, f"http://127.0.0.1:{port}{path}", json.dumps(body).encode())[1] for path, body in requests]
    return {"median, ms": 1e3 * float(np.median(seconds)), "slowest, ms": 1e3 * max(seconds)}


def _post(url: str, body: bytes) -> bytes:
    with _OPENER.open(url, body) as reply:
        return reply.read()
