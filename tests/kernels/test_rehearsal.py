import os
import subprocess
import sys

import numba
import pytest
import torch

import khichdi
from khichdi_kernels import rehearsal
from khichdi_kernels.compiling import Kernel
from khichdi_kernels.skipgram.cpu import slide_window
from khichdi_kernels.threads import _ParallelKernel


@pytest.fixture
def kernels_of(monkeypatch):
    """Each kernel that some work calls, with the types that it is compiled for."""
    called = set()

    def watched(call):
        def watch(kernel, *arguments):
            called.add((kernel.__module__, kernel.__name__, numba.typeof(arguments)))
            return call(kernel, *arguments)

        return watch

    def kernels_of(work):
        called.clear()
        work()
        return {kernel for kernel in called if kernel[0].startswith("khichdi_kernels.") and ".svm." not in kernel[0]}

    for kind in (Kernel, _ParallelKernel):
        monkeypatch.setattr(kind, "__call__", watched(kind.__call__))
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    return kernels_of


@pytest.mark.filterwarnings("ignore:.*shuffled labels")
def test_it_compiles_just_what_the_default_preset_needs(kernels_of, comments):
    texts, moods, _ = zip(*comments[:20], strict=True)
    labels = {"mood": moods, "of three": [row % 3 for row in range(len(texts))]}
    needed = kernels_of(lambda: khichdi.Classifier(epochs=1, device="cpu").fit(texts, labels))
    assert kernels_of(rehearsal.rehearse) == needed


@pytest.mark.parametrize("was_compiled", [False, True])
def test_a_process_starts_only_for_an_empty_cache_and_ends_with_the_block(monkeypatch, was_compiled):
    started, start = [], subprocess.Popen

    def start_a_sleeper(_, **streams):
        started.append(start([sys.executable, "-c", "import time; time.sleep(60)"], **streams))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", start_a_sleeper)
    monkeypatch.setitem(vars(slide_window), "was_compiled", was_compiled)
    with pytest.raises(ZeroDivisionError), rehearsal.compiling_beside():
        divmod(1, 0)
    assert [process.returncode is not None for process in started] == ([] if was_compiled else [True])


def test_the_process_ends_when_it_loses_its_parent(monkeypatch):
    parents = [7, 1]
    monkeypatch.setattr(os, "getppid", lambda: parents.pop(0))
    monkeypatch.setattr(os, "_exit", sys.exit)
    with pytest.raises(SystemExit):
        rehearsal.end_with(parent=7)
    assert not parents
