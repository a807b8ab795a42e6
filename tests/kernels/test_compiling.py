import os
import shutil
import subprocess
import sys
from functools import partial
from importlib import import_module

import pytest

from khichdi_kernels.compiling import compiling_late
from tests.limits import files_of_at_most

KERNEL = """
from khichdi_kernels.compiling import compiled
from khichdi_probe.middle import LANES

@compiled()
def lanes():
    return LANES
"""


def test_a_cached_kernel_follows_a_change_in_a_file_that_it_imports(tmp_path):
    (package := tmp_path / "khichdi_probe").mkdir()
    for name, code in {"__init__": "", "kernel": KERNEL, "middle": "from khichdi_probe.simd import LANES"}.items():
        (package / f"{name}.py").write_text(code)

    def result_and_cache_hits(lanes):
        (package / "simd.py").write_text(f"LANES = {lanes}")
        script = "from khichdi_probe.kernel import lanes; print(lanes(), len(lanes.dispatcher.stats.cache_hits))"
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment).split()

    assert [result_and_cache_hits(lanes) for lanes in (8, 8, 16)] == [[b"8", b"0"], [b"8", b"1"], [b"16", b"0"]]


def test_compiling_is_announced_and_loading_is_not(tmp_path, monkeypatch):
    (tmp_path / "khichdi_told.py").write_text(KERNEL.replace("from khichdi_probe.middle import", "LANES = 8 #"))
    monkeypatch.syspath_prepend(tmp_path)
    told = []
    for run in ("first", "second"):
        with compiling_late(0, partial(told.append, run)):
            lanes = import_module("khichdi_told").lanes
            assert lanes.was_compiled == (run == "second")
            assert lanes() == 8
        del sys.modules["khichdi_told"]
    assert told == ["first"]


def test_a_cache_that_cannot_be_written_to_is_read_and_stops_nothing(tmp_path, monkeypatch):
    (source := tmp_path / "khichdi_fixed.py").write_text(
        KERNEL.replace("from khichdi_probe.middle import", "LANES = 8 #")
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))

    def cache_hits():
        lanes = import_module("khichdi_fixed").lanes
        assert lanes() == 8
        del sys.modules["khichdi_fixed"]
        return len(lanes.dispatcher.stats.cache_hits)

    def refuse(*_, **__):
        raise PermissionError

    with files_of_at_most(0):  # root may write anywhere, but not past this
        assert [cache_hits(), cache_hits()] == [0, 0]
    cache_hits()
    os.utime(source, (0, 0))  # as in an image's layer
    with files_of_at_most(0), monkeypatch.context() as patch:
        patch.setattr("tempfile.TemporaryFile", refuse)  # with which Numba would probe the folder
        assert cache_hits() == 1
    shutil.rmtree(tmp_path / "__pycache__")
    (tmp_path / "__pycache__").touch()  # now only the user's own folder can be written to
    assert [cache_hits(), cache_hits()] == [0, 1]


def with_a_bit_flipped(content):
    at = len(content) // 4
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda content: content[:-100], lambda content: bytes(len(content)), with_a_bit_flipped],
    ids=["empty", "cut", "zeroed", "garbled"],
)
def test_a_damaged_cache_file_stops_nothing_and_is_replaced(tmp_path, monkeypatch, damage):
    (tmp_path / "khichdi_hurt.py").write_text(KERNEL.replace("from khichdi_probe.middle import", "LANES = 8 #"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def cache_hits():
        lanes = import_module("khichdi_hurt").lanes
        assert lanes() == 8
        del sys.modules["khichdi_hurt"]
        return len(lanes.dispatcher.stats.cache_hits)

    cache_hits()
    (file,) = (tmp_path / "cache").glob("*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [cache_hits(), cache_hits()] == [0, 1]
