import json
from pathlib import Path

import pytest


@pytest.fixture
def files(khichdi_command):
    Path("old.csv").write_text("text,label\nmast,good\nbura,bad\nsame old,good\nSame old!,good\n")
    Path("more.csv").write_text("text,label\nsame old,good\n")
    Path("apart.csv").write_text("text,label\nalag,bad\n")
    Path("test.csv").write_text("text,label\nnaya,good\nsame old,bad\n")


@pytest.mark.usefixtures("files")
def test_overlap_gives_the_lines_of_both_files_by_name(khichdi_command):
    found = json.loads(khichdi_command("audit old.csv --test test.csv --json"))
    overlap, conflicts = found["overlap"], found["tasks"]["label"]["test_conflicts"]
    assert overlap["examples"] == [{"text": "same old", "lines": [3], "training_lines": [4, 5]}]
    assert (overlap["test_files"], overlap["training_files"]) == (["test.csv"], ["old.csv"])
    assert conflicts["examples"][0]["training_lines"] == [4, 5]
    printed = khichdi_command("audit old.csv --test test.csv --report audit.html")
    advice = "Take the 2 matching rows out of old.csv"
    assert any(advice in warning for warning in found["warnings"])
    for shown in (printed, Path("audit.html").read_text(encoding="utf-8")):
        for part in (advice, "test line in test.csv", "training lines in old.csv", "4, 5"):
            assert part in shown


@pytest.mark.usefixtures("files")
def test_the_advice_names_only_the_sources_that_hold_a_test_text(khichdi_command):
    printed = khichdi_command("audit old.csv apart.csv more.csv --test test.csv")
    assert "Take the 3 matching rows out of old.csv, more.csv," in printed
    assert "old.csv 4, old.csv 5, more.csv 2" in printed
