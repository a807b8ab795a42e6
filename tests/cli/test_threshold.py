import io
import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient

import khichdi


def table(printed):
    return pd.read_csv(io.StringIO(printed), keep_default_na=False)


def text_of(page):
    return re.sub("<.*?>", "", Path(page).read_text("utf-8").partition("</h1>")[2])


def test_a_threshold_is_saved_applied_and_removed(khichdi_command, comments, tmp_path):
    # Half of the bad rows lack their marking word, so to catch them costs precision.
    rows = [
        (f"{text}!" if mood == "good" or at % 2 else f"kal {at}", mood) for at, (text, mood, _) in enumerate(comments)
    ]
    pd.DataFrame([*rows, *[(f"kal {at}", "good") for at in range(40)]], columns=["text", "mood"]).to_csv("dev.csv")
    before = khichdi_command("predict model dev.csv")
    printed = khichdi_command("threshold model dev.csv --class BAD --precision 0.9 --review-share 0.5 --report t.html")
    assert "precision is at least 0.9" in printed
    assert "Precision against recall" in (tmp_path / "t.html").read_text(encoding="utf-8")
    assert (tmp_path / "model/report.html").exists()
    scored = table(khichdi_command("predict model dev.csv"))
    assert (scored.mood[scored.Mood_pred == "bad"] == "bad").mean() > 0.9
    assert (scored.Mood_review == "doubtful").any()
    assert "too few to promise" in khichdi_command("threshold model dev.csv --class bad --recall 1")
    assert "replaces that for bad" in khichdi_command("threshold model dev.csv --class good --recall 0.5")
    assert "Removed the threshold of Mood" in khichdi_command("threshold model --remove")
    assert khichdi_command("predict model dev.csv") == before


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


def test_a_folder_that_remembers_no_rows_says_so(khichdi_command, dev_file):
    model = khichdi.load("model")
    model.model_ = replace(model.model_, origin=replace(model.model_.origin, rows=None))
    model.save("older")
    printed = khichdi_command("threshold older train.csv --class bad --precision 0.9")
    assert "does not remember its training rows" in printed
    assert "held-out" not in printed


def test_a_thresholds_cost_is_shown_named_and_kept_in_the_folders_report(khichdi_command, dev_file):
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


def test_each_label_has_its_own_threshold_and_the_server_shows_them(label_sets, khichdi_command, monkeypatch):
    label_sets.assign(text=label_sets.text + " new").to_csv("new.csv", index=False)
    for label in ("rude", "film --task tags"):
        khichdi_command(f"threshold several new.csv --class {label} --recall 0.9")
    assert "tags and topic" in khichdi_command("threshold several sets.csv --class film --recall 0.9", fails=True)
    apps = []
    monkeypatch.setattr("khichdi.serving.listening.listen", lambda *_: io.StringIO())
    monkeypatch.setattr("khichdi.serving.listening.run_on", lambda _, app, **__: apps.append(app))
    khichdi_command("serve several")
    with TestClient(apps[0]) as client:
        task = client.get("/model").json()["tasks"]["tags"]
        answer = client.post("/predict", json={"text": "bakwas idiot movie padam", "explain": True}).json()
    assert [threshold["label"] for threshold in task["thresholds"]] == task["labels"] == ["film", "rude"]
    tags = answer["tasks"]["tags"]
    assert (tags["label"], tags["labels"], list(tags["probabilities"])) == ("film,rude", task["labels"], task["labels"])
    assert "labels" not in answer["tasks"]["topic"]
    khichdi_command("threshold several --remove --task tags:film")
    assert list(json.loads(Path("several/model.json").read_bytes())["thresholds"]) == ["tags:rude"]
