import json

import pytest
import torch

from benchmarks.__main__ import main
from benchmarks.harness import machine
from benchmarks.harness.measuring import Work
from benchmarks.speed import suite
from khichdi import InputError


@pytest.fixture(autouse=True)
def small_machine(monkeypatch):
    monkeypatch.setattr(machine, "matrix_rate", lambda *where: 1e11)
    monkeypatch.setattr(machine, "bandwidth", lambda *where: 1e10)


def test_the_table_the_json_and_the_page_say_what_was_measured(invoke, monkeypatch, tmp_path):
    def lacking(setup):
        raise InputError("the peer is gensim")

    monkeypatch.setitem(suite._JOBS, "skip-gram", lacking)
    options = ["--only", "loss", "--only", "skip-gram", "--threads", torch.get_num_threads(), "--out", tmp_path]
    code, printed, _ = invoke(main, "--quick", *options)
    assert code == 0
    results, page = json.loads((tmp_path / "results.json").read_bytes()), (tmp_path / "report.html").read_text("utf-8")
    assert all(row["job"] in printed and row["job"] in page for row in results["rows"])
    assert {row["device"] for row in results["rows"]} == ({"cpu", "cuda"} if torch.cuda.is_available() else {"cpu"})
    assert ("GPU rows were not measured" in printed) != torch.cuda.is_available()
    assert results["skipped"] == {"skip-gram": "the peer is gensim"}


def test_the_slower_of_arithmetic_and_memory_is_the_limit():
    assert machine.least_seconds(Work(2e11, 1e10), "cpu", 1) == (2, "arithmetic")
    assert machine.least_seconds(Work(2e11, 3e10), "cpu", 1) == (3, "memory")
