"""Commands that find no room to write, or another writer."""

import gc
import io
import sys
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

import khichdi
from khichdi.storage.locking import LOCK
from tests.limits import files_of_at_most

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "size", "named"),
    [
        *((f"predict model train.csv --out a.{end}", 900, f"a.{end}") for end in ("csv", "json", "parquet", "xlsx")),
        ("predict model few.txt --out a.xlsx", 3000, "a.xlsx"),  # the sheet fits, and the workbook does not
        ("evaluate model train.csv --report a.html", 900, "a.html"),
        ("embed few.txt --out a.bin --dim 200 --epochs 1 --threads 1", 900, "a.bin"),
        ("train train.csv --label mood --preset fast --out model", 100, "model/model.json"),
        ("train train.csv --label mood --preset fast --out model", 9000, "model/weights-"),
    ],
)
def test_a_failed_write_names_its_file_and_changes_nothing(khichdi_command, tmp_path, line, size, named):
    Path("few.txt").write_text("mast movie\nbakwas khana\n")
    before = contents(tmp_path)
    with files_of_at_most(size):
        error = khichdi_command(line, fails=True)
        gc.collect()
    assert error.startswith(f"error: {named}")
    assert error.endswith(": File too large")
    assert contents(tmp_path) == before


def test_a_full_side_file_is_named(khichdi_command):
    Path("a.jsonl").write_text('{"Remark": "mast"}\n' + '{"Remark": cut\n' * 100)
    with files_of_at_most(900):
        error = khichdi_command("predict model a.jsonl --skip-bad --out b.csv", fails=True)
    assert error == "error: b.csv.skipped: File too large"


@pytest.mark.parametrize("line", ["predict model train.csv", "evaluate model train.csv", "--version"])
def test_a_full_standard_output_is_named_once(khichdi_command, monkeypatch, line):
    with files_of_at_most(5), Path("out").open("w") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        error = khichdi_command(line, fails=True)
    assert error == "error: standard output: File too large"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_unbuffered_help_cannot_fail_in_silence(khichdi_command, monkeypatch):
    with io.TextIOWrapper(io.FileIO("/dev/full", "w"), write_through=True) as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        error = khichdi_command("--help", fails=True)
    assert error == "error: standard output: No space left on device"


@pytest.mark.parametrize(
    ("line", "step"),
    [
        ("threshold model new.csv --class bad --recall 0.5", "khichdi.model.model.Model.save"),
        ("rules model --ignore movie", "khichdi.model.model.Model.save"),
        ("train train.csv --label mood --preset fast --out model", "khichdi.reports.report.Report.save"),
    ],
)
def test_no_writer_comes_between_the_steps_of_a_command(khichdi_command, monkeypatch, line, step):
    def try_to_write(*_, **__):
        with pytest.raises(Timeout):
            FileLock(Path("model") / LOCK).acquire(0)
        raise khichdi.InputError("it had to wait")

    Path("new.csv").write_text("Remark,Mood\nmast,good\nbakwas,bad\n")
    monkeypatch.setattr(step, try_to_write)
    assert khichdi_command(line, fails=True) == "error: it had to wait"
    assert not (Path("model") / LOCK).exists()
