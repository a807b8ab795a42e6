"""How any command fails, and what it does to a terminal or a full disk."""

import gc
import io
import json
import sys
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

import khichdi
from khichdi.runtime.console import printable
from khichdi.storage.locking import LOCK
from tests.limits import files_of_at_most

HOSTILE = "mast \x1b[2J \u202e \x9b0m \r idiot"
OBEYED = set("\x1b\u202e\x9b")
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture
def predicted(khichdi_command):
    Path("a.jsonl").write_text(json.dumps({"Remark": HOSTILE}))
    return lambda options="": khichdi_command(f"predict model a.jsonl {options}")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train train.csv --out new", "--label"),
        ("train train.csv --label Mood --out .", "no khichdi model"),
        ("train train.csv --label Mood --out train.csv", "is a file"),
        ("train train.csv --label Mood --out train.csv/new", "is a file"),
        ("train train.csv --label Mood --out new --settings cost", "NAME=NUMBER"),
        ("train train.csv --label Mood --out new --settings model", "has the default settings"),
        ("train absent.xlsx --out new", "No such file"),
        ("predict model train.csv --out train.csv", "is the input file"),
        ("predict model train.csv --out model/model.json", "part of the model"),
        ("predict model train.csv --out scored.docx", "must end in"),
        ("predict model train.csv --separator ab", "one character"),
        ("evaluate model train.csv --report scores.json", "ends in .html"),
        ("predict model train.csv train.csv", "give --out a folder"),
        ("predict model train.csv model/train.csv --out .", "would both be written"),
        ("predict model train.csv --shard 0/1 --out .", "is the input file"),
        ("predict model train.csv --shard 2/2 --out .", "counts from 0"),
        ("threshold model train.csv --class bad", "a precision or a recall"),
        ("threshold model train.csv --class bad --precision 90", "such as 0.9"),
        ("threshold model train.csv --class awful --recall 0.9", "choose from bad, good"),
        ("threshold model train.csv --class bad --recall 0.9 --out t.html", "give --report t.html"),
        ("evaluate model train.csv --out e.html", "No such option: --out"),
        ("distil model --unlabelled train.csv --out model", "replace the teacher"),
        ("serve model --token=", "the token is empty"),
        ("predict . train.csv", "not a model folder"),
        ("evaluate model train.csv --report train.csv", "is the input file"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(khichdi_command, tmp_path, line, cause):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before, message = files(), khichdi_command(line, fails=True)
    assert cause in message
    assert "\n" not in message
    assert files() == before


def test_the_version_and_a_help_that_puts_a_first_runs_options_on_top(khichdi_command):
    assert khichdi_command("--version") == f"khichdi {khichdi.__version__}\n"
    shown = khichdi_command("train --help")
    assert shown.index("Options:") < shown.index("  --out") < shown.index("Networks:") < shown.index("  --backbone")


def test_a_terminal_is_shown_escapes(predicted, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert r"mast \u001b[2J \u202e \u009b0m \u000d idiot" in predicted()
    printed = predicted("--out-format jsonl")
    assert OBEYED.isdisjoint(printed)
    assert json.loads(printed)["Remark"] == HOSTILE


def test_a_pipe_gets_the_text_as_it_is(predicted):
    assert HOSTILE in predicted()


def test_a_message_that_quotes_a_file_is_one_harmless_line(khichdi_command):
    message = khichdi_command("predict model \x1b[2J\u202e.csv", fails=True)
    assert message.startswith("error:  [2J .csv")


def test_the_joiners_of_indic_words_and_emoji_stay():
    assert printable("ಫ್ಯಾನ್\u200cಗಳು 🤦\u200d♂\u2066") == "ಫ್ಯಾನ್\u200cಗಳು 🤦\u200d♂ "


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
