"""Commands that save a model where one is already."""

import os
import sys
from pathlib import Path

import pytest

import khichdi
from khichdi.fit import classifier as fitting

TRAIN = "train train.csv --label Mood --preset fast --out model"
TUNE = "tune train.csv --label Mood --preset fast --minutes 0"
THRESHOLD = "new.csv --class bad --recall 0.5"


@pytest.fixture(autouse=True)
def new_rows(khichdi_command):
    Path("new.csv").write_text("Remark,Mood\n" + "".join(f"mast {n},good\nbakwas {n},bad\n" for n in range(20)))


def phrases_in(folder):
    return {rule.phrase for rule in khichdi.load(folder).rules_}


def has_threshold(folder):
    return bool(khichdi.load(folder).model_.thresholds)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rules ready:abuse --ignore zorba --out model", "a different model"),
        ("threshold ready:abuse --remove --out model", "a different model"),
        ("lid train words.txt --out model", "holds a classifier"),
        (TUNE, "`tune` did not make"),
    ],
)
def test_a_different_model_is_not_replaced_unasked(khichdi_command, line, cause):
    before = {path: path.read_bytes() for path in Path("model").iterdir()}
    assert cause in khichdi_command(line, fails=True)
    assert {path: path.read_bytes() for path in Path("model").iterdir()} == before


def test_a_different_model_is_replaced_when_asked(khichdi_command):
    khichdi_command("rules ready:abuse --ignore zorba --out model --replace")
    assert "abusive" in khichdi.load("model").classes_
    assert not Path("model/report.html").exists()


def test_changes_to_one_copy_add_up(khichdi_command):
    khichdi_command("rules ready:abuse --ignore zorba --out mine")
    assert "Added 1 and removed 0. Rules in mine: 2" in khichdi_command("rules ready:abuse --ignore zorbo --out mine")

    khichdi_command("rules model --ignore first --out copy")
    khichdi_command(f"threshold model {THRESHOLD} --out copy")
    khichdi_command("rules model --ignore second")
    khichdi_command("rules model --ignore third --out copy")
    assert phrases_in("copy") == {"first", "second", "third"}
    assert has_threshold("copy")


@pytest.mark.parametrize("removal", ["rules model --remove first --out copy", "rules copy --remove first"])
def test_a_rule_that_was_removed_from_a_copy_stays_out(khichdi_command, removal):
    khichdi_command("rules model --ignore first")
    khichdi_command("rules model --ignore second --out copy")
    khichdi_command(removal)
    khichdi_command(f"threshold model {THRESHOLD} --out copy")
    khichdi_command("rules model --ignore third --out copy")
    assert phrases_in("copy") == {"second", "third"}
    khichdi_command("rules model --ignore first --out copy")
    assert phrases_in("copy") == {"first", "second", "third"}


def test_tune_resumes_in_its_usual_folder_until_another_model_is_there(khichdi_command):
    Path("model").rename("other")
    khichdi_command(TUNE)
    khichdi_command("rules model --ignore zorba")
    assert "Going on from 1 earlier" in khichdi_command(TUNE)
    assert phrases_in("model") == {"zorba"}
    khichdi_command(TRAIN)
    assert "`tune` did not make" in khichdi_command(TUNE, fails=True)
    khichdi_command(f"{TUNE} --out model")


def test_training_keeps_the_rules_and_the_reports_mode(khichdi_command):
    khichdi_command("rules model --flag zorba --as bad --ignore zorbo")
    Path("model/report.html").chmod(0o600)
    assert "Kept the rules that model had: zorba" in khichdi_command(TRAIN)
    assert phrases_in("model") == {"zorba", "zorbo"}
    assert "2 rules" in Path("model/report.html").read_text("utf-8")
    assert Path("model/report.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("line", [TRAIN, f"{TUNE} --out model", "distil ready:abuse --unlabelled new.csv --out model"])
@pytest.mark.parametrize("change", ["rules model --flag zorba --as film", f"threshold model {THRESHOLD}"])
def test_what_cannot_carry_over_stops_training_before_it_starts(khichdi_command, change, line):
    khichdi_command(change)
    assert khichdi_command(line, fails=True).endswith("or add --drop-outdated")


def test_a_flag_drops_only_what_cannot_carry_over(khichdi_command):
    khichdi_command("rules model --flag zorba --as film --ignore zorbo")
    khichdi_command(f"threshold model {THRESHOLD}")
    assert "Dropped from model: the threshold of Mood" in khichdi_command(f"{TRAIN} --drop-outdated")
    assert phrases_in("model") == {"zorbo"}
    assert not has_threshold("model")


def flag_during_training(monkeypatch, label):
    def fit_after_flagging(*arguments):
        khichdi.load("model").flag("zorba", label).save("model")
        return fit(*arguments)

    fit = fitting.fit_classifier
    monkeypatch.setattr(fitting, "fit_classifier", fit_after_flagging)


def test_a_rule_added_during_training_survives(khichdi_command, monkeypatch):
    flag_during_training(monkeypatch, "bad")
    khichdi_command(TRAIN)
    assert phrases_in("model") == {"zorba"}


def test_a_late_refusal_loses_neither_model(khichdi_command, monkeypatch):
    flag_during_training(monkeypatch, "film")
    assert khichdi_command(TRAIN, fails=True).endswith("model-2")
    assert phrases_in("model") == {"zorba"}
    assert khichdi.load("model-2").classes_.tolist() == ["bad", "good"]


@pytest.mark.parametrize(
    ("line", "written"),
    [
        (f"threshold model {THRESHOLD} --report page.html", "page.html"),
        ("train train.csv --label Mood --preset fast --out new", "new/report.html"),
        (f"{TUNE} --out new", "new/report.html"),
        ("distil model --unlabelled train.csv --out new", "new/report.html"),
        ("evaluate model new.csv --report page.html", "page.html"),
        ("compare model model new.csv --report page.html", "page.html"),
        ("audit new.csv --report page.html", "page.html"),
    ],
)
def test_files_are_written_though_no_one_reads_what_is_printed(khichdi_command, monkeypatch, line, written):
    def broken_pipe():
        reader, writer = os.pipe()
        os.close(reader)
        return os.fdopen(writer, "w", buffering=1)

    with broken_pipe() as output, broken_pipe() as errors, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        patch.setattr(sys, "stderr", errors)
        khichdi_command(line, fails=True)
    assert Path(written).exists()
