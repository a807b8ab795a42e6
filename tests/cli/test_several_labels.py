"""`--multi-label` and `--weight`, through every command."""

import io
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from sklearn.metrics import accuracy_score, f1_score

import khichdi

TRAIN = "--preset fast --multi-label --out several"


@pytest.fixture
def rows(comments, khichdi_command):
    """sets.csv, whose tags are rude for a bad mood and film for that topic, and the model `several` of it."""
    table = pd.DataFrame(comments, columns=["text", "mood", "topic"])
    tags = (["rude"] * (mood == "bad") + ["film"] * (topic == "film") for _, mood, topic in comments)
    table["tags"] = [",".join(own[:: 1 if at % 2 else -1]) or "none" for at, own in enumerate(tags)]
    table.to_csv("sets.csv", index=False)
    table.attrs["printed"] = khichdi_command(f"train sets.csv --label tags --label topic --dev sets.csv {TRAIN}")
    return table


def test_predict_joins_the_labels_and_gives_each_its_probability(rows, khichdi_command):
    assert "topic, so it stays a task with one" in rows.attrs["printed"]
    scored = pd.read_csv(io.StringIO(khichdi_command("predict several sets.csv --all-probs --explain")))
    assert scored.tags_pred.tolist() == rows.tags.replace("rude,film", "film,rude").tolist()
    assert scored.topic_pred.tolist() == rows.topic.tolist()
    each = scored[["tags_prob_film", "tags_prob_rude"]]
    assert scored.tags_prob.to_numpy() == pytest.approx(each.where(each > 0.5, 1 - each).prod(axis=1), abs=1e-5)
    for answer, reasons in zip(scored.tags_pred, scored.tags_reasons.map(json.loads), strict=True):
        assert {reason["label"] for reason in reasons} == set(answer.split(",")) - {"none"}


def test_evaluate_agrees_with_scikit_learn(rows, khichdi_command):
    noisy = pd.DataFrame({"text": rows.text, "tags": [*rows.tags[:150], *["rude,spam"] * 89, ""]})
    noisy.to_csv("noisy.csv", index=False)
    found = json.loads(khichdi_command("evaluate several noisy.csv --json --report r.html"))["tasks"]["tags"]
    true, predicted = (each[:239].str.get_dummies(",")[["film", "rude"]] for each in (noisy.tags, rows.tags))
    assert (found["rows"], found["exact_match"]) == (239, pytest.approx(accuracy_score(true, predicted)))
    for mean in ("micro", "macro", "weighted"):
        assert found[f"{mean}_f1"] == pytest.approx(f1_score(true, predicted, average=mean))
    assert found["classes"]["film"]["f1"] == pytest.approx(f1_score(true.film, predicted.film))
    assert re.search(">rude</td><td[^>]*>none<", Path("r.html").read_text("utf-8"))
    assert "no 'spam' for tags" in khichdi_command("evaluate several noisy.csv --robustness")


def test_evaluate_refuses_other_labels_until_they_are_mapped(rows, khichdi_command):
    rows.assign(tags=rows.tags.str.replace("rude", "a").str.replace("film", "b")).to_csv("other.csv", index=False)
    assert "--map" in khichdi_command("evaluate several other.csv", fails=True)
    found = json.loads(khichdi_command("evaluate several other.csv --map a=rude --map b=film --json"))
    assert found["tasks"]["tags"]["exact_match"] == 1


def test_each_label_has_its_own_threshold_and_the_server_shows_them(rows, khichdi_command, monkeypatch):
    rows.assign(text=rows.text + " new").to_csv("new.csv", index=False)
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
    assert [each["label"] for each in task["thresholds"]] == task["labels"] == ["film", "rude"]
    tags = answer["tasks"]["tags"]
    assert (tags["label"], tags["labels"], list(tags["probabilities"])) == ("film,rude", task["labels"], task["labels"])
    assert "labels" not in answer["tasks"]["topic"]
    khichdi_command("threshold several --remove --task tags:film")
    assert list(json.loads(Path("several/model.json").read_bytes())["thresholds"]) == ["tags:rude"]


@pytest.mark.parametrize(
    "line",
    [
        "distil several --unlabelled sets.csv --out next",
        "train --from several --unlabelled sets.csv --out next",
        "train sets.csv --label tags --multi-label --from several --out next",
        "tune sets.csv --label tags --multi-label --preset fast --minutes 0 --out next",
    ],
)
def test_other_ways_to_a_model_keep_the_labels_together(line, rows, khichdi_command):
    assert "new head" not in khichdi_command(line)
    assert json.loads(khichdi_command("evaluate next sets.csv --json"))["tasks"]["tags"]["macro_f1"] > 0.9


def test_audit_counts_labels_and_finds_a_wrong_set(rows, khichdi_command):
    row = rows[rows.tags == "none"][:1].assign(tags="rude,film")
    pd.concat([rows, row]).to_csv("wrong.csv", index=False)
    found = json.loads(khichdi_command("audit wrong.csv --label tags --multi-label --json"))["tasks"]["tags"]
    assert found["classes"]["rude"] == (rows.mood == "bad").sum() + 1
    assert found["conflicts"]["examples"][0]["labels"] == {"none": 1, "film,rude": 1}
    assert (found["suspects"][0]["line"], found["suspects"][0]["answer"]) == (242, "none")


def test_without_the_flag_a_set_is_a_class_and_a_note_names_the_flag(rows, khichdi_command):
    assert "give --multi-label" in khichdi_command("train sets.csv --label tags --preset fast --out plain")
    assert {"film,rude", "rude,film"} < set(khichdi.load("plain").classes_)


def test_a_weight_column_gives_the_model_of_sample_weight(comments, khichdi_command):
    table = pd.DataFrame(comments, columns=["text", "mood", "w"]).assign(w=[0, 1, 2.5] * 80)
    table.to_csv("weighted.csv", index=False)
    khichdi_command("train weighted.csv --weight w --preset fast --out weighted")
    same = khichdi.Classifier("fast").fit(table.text, table.mood, table.w)
    assert khichdi.load("weighted").predict_proba(table.text) == pytest.approx(same.predict_proba(table.text))
