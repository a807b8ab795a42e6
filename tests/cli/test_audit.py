import json
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def files(khichdi_command):
    Path("old.csv").write_text("text,label\nmast,good\nbura,bad\nsame old,good\nSame old!,good\n")
    Path("more.csv").write_text("text,label\nsame old,good\n")
    Path("apart.csv").write_text("text,label\nalag,bad\n")
    Path("test.csv").write_text("text,label\nnaya,good\nsame old,bad\n")


def test_audit_finds_what_was_planted(khichdi_command, comments, tmp_path):
    text, mood, topic = comments[0]
    with (tmp_path / "train.csv").open("a", encoding="utf-8") as file:
        file.write(f"{text.upper()}!,{mood},{topic}\nmast ভালো अच्छा,bad,film\nsame,good,film\nSame,bad,film\n")
    (tmp_path / "test.txt").write_text(f"something new\n{text}\n", encoding="utf-8")
    findings = json.loads(khichdi_command("audit train.csv --label Mood --test test.txt --json"))
    assert findings["duplicates"]["rows"] == 2
    assert findings["overlap"]["examples"] == [{"text": text, "lines": [2], "training_lines": [2, 242]}]
    assert findings["scripts"]["Bengali + Devanagari + Latin"] == 1
    assert [example["lines"] for example in findings["tasks"]["Mood"]["conflicts"]["examples"]] == [[244, 245]]
    assert findings["tasks"]["Mood"]["suspects"][0]["line"] == 243
    assert "Most likely mislabelled" in khichdi_command("audit train.csv --label Mood --report audit.html")


def test_audit_advises_counts_changed_labels_and_names_most(khichdi_command, comments):
    rows = [(text, "Good" if at < 30 else mood) for at, (text, mood, _) in enumerate(comments[:40])]
    pd.DataFrame([*rows, ("new", "other")], columns=["remark", "mood"]).to_csv("test.csv", index=False)
    changed = sum(mood == "bad" for _, mood, _ in comments[:30])
    found = json.loads(khichdi_command("audit train.csv --label Mood --test test.csv --json"))
    conflicts = found["tasks"]["Mood"]["test_conflicts"]
    assert (conflicts["rows"], conflicts["examples"][0]["training_labels"]) == (changed, {"bad": 1})
    assert len(found["warnings"]) == 2
    printed = khichdi_command("audit train.csv --label Mood --test test.csv --most 2")
    assert printed.lstrip().startswith("Verdict: Look at 2 things")
    assert "40 of 41. Take the 40 matching rows out of train.csv" in printed
    assert f"That is 2 of {changed}: --most {changed} lists them all" in printed
    assert "Nothing was found" in khichdi_command("audit train.csv --label Mood")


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


def test_audit_counts_labels_and_finds_a_wrong_set(label_sets, khichdi_command):
    row = label_sets[label_sets.tags == "none"][:1].assign(tags="rude,film")
    pd.concat([label_sets, row]).to_csv("wrong.csv", index=False)
    found = json.loads(khichdi_command("audit wrong.csv --label tags --multi-label --json"))["tasks"]["tags"]
    assert found["classes"]["rude"] == (label_sets.mood == "bad").sum() + 1
    assert found["conflicts"]["examples"][0]["labels"] == {"none": 1, "film,rude": 1}
    assert (found["suspects"][0]["line"], found["suspects"][0]["answer"]) == (242, "none")
