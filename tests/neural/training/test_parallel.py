import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

import khichdi
from khichdi.neural.training.parallel import deal
from khichdi.tables.writing import write_table
from tests.neural.training import worker_jobs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    meeting = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-m", "torch.distributed.run", *meeting, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | loopback, capture_output=True, text=True, timeout=500)


@pytest.fixture(scope="module")
def folder(comments, tmp_path_factory):
    """Where two workers have trained, until one was killed."""
    folder = tmp_path_factory.mktemp("workers")
    (folder / "rows.json").write_text(json.dumps(comments))
    write_table(folder / "rows.csv", ["text", "label"], [[row[:2] for row in comments]])
    stopped = torchrun(worker_jobs.__file__, folder)
    assert "SIGKILL" in stopped.stderr, stopped.stderr
    return folder


def test_two_workers_reach_the_weights_of_one(folder, comments):
    leader, other = (safetensors.torch.load_file(folder / f"worker-{rank}.safetensors") for rank in (0, 1))
    for name, alone in worker_jobs.trained_weights(comments).items():
        assert torch.equal(leader[name], other[name]), name
        # The keys' bias changes no output. Its gradient is rounding noise, which Adam takes for a signal.
        if not name.endswith("attention.project.bias"):
            assert torch.allclose(leader[name], alone, rtol=2e-3, atol=2e-4), name


def test_a_killed_workers_job_resumes_and_one_worker_speaks(folder, comments):
    assert not (folder / "killed" / "model.json").exists()
    resumed = torchrun("-m", "khichdi", *worker_jobs.train_command(folder, "killed"))
    assert resumed.returncode == 0, resumed.stderr
    assert resumed.stderr.count("Going on from a checkpoint") == resumed.stdout.count("report.html are in") == 1
    texts = [text for text, *_ in comments]
    scores = [khichdi.load(folder / each).predict_proba(texts) for each in ("killed", "unbroken")]
    np.testing.assert_allclose(*scores, atol=1e-5)


@given(st.lists(st.integers(0, 200), min_size=1, max_size=64), st.integers(2, 8))
def test_workers_get_like_numbers_of_tokens(sizes, workers):
    owners = deal(sizes, workers)
    loads = np.bincount(owners, np.add(sizes, 1), workers)
    assert np.ptp(loads) <= max(sizes) + 1
    assert len(set(owners)) == min(workers, len(sizes))
