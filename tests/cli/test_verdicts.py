import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import khichdi


@pytest.fixture
def dev(khichdi_command, comments):
    """New rows. Half of the bad ones lack their marking word, so to catch them all flags most good ones."""
    rows = [(f"{text} new", mood) for text, mood, _ in comments]
    rows += [(f"kal mast {at}", "bad") for at in range(40)]
    pd.DataFrame(rows, columns=["text", "mood"]).to_csv("dev.csv", index=False)


def text_of(page):
    return re.sub("<.*?>", "", Path(page).read_text("utf-8").partition("</h1>")[2])


def test_training_opens_each_task_with_a_verdict_and_a_good_model_has_no_warning(khichdi_command):
    assert khichdi_command.training.count("rows\n\nVerdict: The model beats shuffled labels") == 2
    assert "Warning" not in khichdi_command.training
    assert re.match(r"\s*Model: model.*\s*Verdict on Mood.*\sNext.*\s*Verdict on topic", text_of("model/report.html"))


def test_evaluate_notices_the_training_rows(khichdi_command, dev):
    found = json.loads(khichdi_command("evaluate model train.csv --json"))["tasks"]["Mood"]
    assert found["all_warnings"] == ["Mood: the model was trained on all of these rows"]
    assert "too high to trust" in found["verdict"]
    assert json.loads(khichdi_command("evaluate model dev.csv --json"))["tasks"]["Mood"]["all_warnings"] == []


def test_a_threshold_on_training_rows_is_refused(khichdi_command, comments):
    saved = Path("model/model.json").read_bytes()
    for out in ("", "--out new"):
        error = khichdi_command(f"threshold model train.csv --class bad --precision 0.9 {out}", fails=True)
        assert "trained on all of these rows" in error
    assert Path("model/model.json").read_bytes() == saved
    assert not Path("new").exists()
    texts, moods, _ = zip(*comments, strict=True)
    with pytest.raises(khichdi.InputError, match="trained on all of these rows"):
        khichdi.load("model").set_threshold(texts, {"Mood": moods}, "bad", precision=0.9)


def test_a_threshold_leaves_out_a_few_training_texts_however_often_they_come(khichdi_command, comments):
    rows = [(f"{text} new", mood) for text, mood, _ in comments] + [row[:2] for row in comments[:5]] * 20
    pd.DataFrame(rows, columns=["text", "mood"]).to_csv("dev.csv", index=False)
    printed = khichdi_command("threshold model dev.csv --class bad --precision 0.9")
    assert "left out: 100" in printed
    assert "On 240 held-out rows" in printed


def test_a_folder_that_remembers_no_rows_says_so(khichdi_command, dev):
    model = khichdi.load("model")
    model.model_ = replace(model.model_, origin=replace(model.model_.origin, rows=None))
    model.save("older")
    printed = khichdi_command("threshold older train.csv --class bad --precision 0.9")
    assert "does not remember its training rows" in printed
    assert "held-out" not in printed


def test_a_thresholds_cost_is_shown_named_and_kept_in_the_folders_report(khichdi_command, dev):
    def scored():
        found = json.loads(khichdi_command("evaluate model dev.csv --json"))
        return found["about"], f"{found['tasks']['Mood']['macro_f1']:.3f}"

    (about, before), original = scored(), Path("model/report.html").read_bytes()
    assert about == "Model: model, with no threshold."
    printed = khichdi_command("threshold model dev.csv --class bad --recall 0.95")
    about, after = scored()
    assert re.fullmatch(r"Model: model, with a threshold of \S+ for 'bad' of Mood.", about)
    assert re.search(rf"macro F1 +{before} +{after} +-", printed)
    for text in (printed, text_of("model/report.html")):
        assert f"is {after} with it, and {before} with no threshold" in text
        assert "The threshold costs" in text
    again = khichdi_command("threshold model dev.csv --class bad --precision 0.9")
    assert re.search(rf"macro F1 +{before} +{after} +0", again)
    assert "recall is at least" not in text_of("model/report.html")
    khichdi_command("threshold model --remove")
    assert Path("model/report.html").read_bytes() == original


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
