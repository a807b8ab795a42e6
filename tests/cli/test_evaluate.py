import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

from khichdi.cli import main


def test_evaluate_counts_a_new_label_and_reports_the_mistakes(khichdi_command, tmp_path):
    (tmp_path / "test.csv").write_text("remark,mood\nmast,GOOD\nidiot,bad\nidiot <script>,good\nmast,other\nmast,\n")
    tasks = json.loads(khichdi_command("evaluate model test.csv --json --report test.html"))["tasks"]
    assert list(tasks) == ["Mood"]
    assert tasks["Mood"]["confusion"] == [[1, 0, 0], [1, 1, 0], [0, 1, 0]]
    assert tasks["Mood"]["macro_f1"] == pytest.approx((2 / 3 + 1 / 2 + 0) / 3)
    assert tasks["Mood"]["averaged_classes"] == ["bad", "good", "other"]
    assert "idiot &lt;script&gt;" in (tmp_path / "test.html").read_text(encoding="utf-8")
    assert "training had no 'other'" in khichdi_command("evaluate model test.csv")


@pytest.mark.parametrize(
    ("name", "write", "options"),
    [
        ("p.txt", lambda f: "\n".join(f.answer) + "\n\n", ""),
        ("p.txt", lambda f: "\n".join(["bert", *f.answer]), ""),
        ("p.txt", lambda f: "\n".join(f"__label__{answer} 0.93" for answer in f.answer), ""),
        ("p.csv", lambda f: f.answer.str.upper().to_csv(header=False, index=False), ""),
        ("p.csv", lambda f: f.answer.rename(0).to_csv(), ""),
        ("p.csv", lambda f: f[["id", "answer"]][::-1].to_csv(index=False), ""),
        ("p.csv", lambda f: f[["text", "answer"]][::-1].to_csv(index=False, header=False), ""),
        ("p.csv", lambda f: f.assign(text=f.text.str.upper())[["text", "answer"]][::-1].to_csv(index=False), ""),
        ("p.csv", lambda f: f.assign(text="changed")[::-1].to_csv(index=False), "--id id --pred answer"),
        ("p.csv", lambda f: f.rename(columns={"answer": "Predicted label"}).to_csv(sep=";"), ""),
        ("p.json", lambda f: json.dumps(f.answer.tolist()), ""),
        ("p.jsonl", lambda f: f.answer.to_frame("label").to_json(orient="records", lines=True), ""),
        ("p.txt", lambda f: "\n".join(f.answer.map({"bad": "0", "good": "1"})), "--map-pred 0=bad --map-pred 1=good"),
        (
            "p.txt",
            lambda f: "\n".join(f"{answer == 'good':.18e}" for answer in f.answer),
            "--map-pred 0=bad --map-pred 1=good",
        ),
    ],
)
def test_any_systems_file_is_matched_with_the_labels(scored, answers, name, write, options):
    Path(name).write_text(write(answers), "utf-8")
    found = scored(f"evaluate {name} gold.csv --label Mood {options}")["Mood"]
    assert found["accuracy"] == 0.9
    assert found["macro_f1"] == pytest.approx(f1_score(answers.Mood, answers.answer, average="macro"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f[["answer"]][1:], "79 predictions for 80 rows"),
        (
            lambda f: f[["text", "answer"]][2:],
            "no prediction for 2 of the 80 labelled rows, matched by text: line 2, 3",
        ),
        (lambda f: f.assign(text=f.text + " x")[["id", "text", "answer"]], "match by an id column with --id"),
        (lambda f: pd.concat([f, f.assign(answer="bad")])[["text", "answer"]], "different predictions for the text"),
        (lambda f: f, "cannot tell which column holds the predictions"),
        (lambda f: f[["text", "Mood"]], "has the true labels"),
        (lambda f: f[["text"]].assign(pred=f.answer.mask(f.index == 3)), "no prediction in line 5"),
        (lambda f: f[["text"]].assign(pred=f.index % 2), "the predictions are '0', '1', and the labels 'bad', 'good'"),
        (lambda f: f[[]].assign(label="LABEL_0", score=0.9), "the predictions are 'LABEL_0', and the labels"),
        (lambda f: f[["text"]].assign(pred=f.index / 100), "column 'pred' has probabilities"),
        (lambda f: f[[]].assign(bad=0.25, good=0.75), "p.csv has probabilities"),
    ],
)
def test_predictions_that_do_not_line_up_are_refused(khichdi_command, answers, change, message):
    change(answers).to_csv("p.csv", index=False)
    assert message in khichdi_command("evaluate p.csv gold.csv --label Mood", fails=True)


def test_a_report_says_when_there_is_no_mistake(khichdi_command, gold):
    gold.topic.to_csv("p.txt", index=False, header=False)
    khichdi_command("evaluate p.txt gold.csv --label topic --report e.html")
    assert "There are none." in Path("e.html").read_text("utf-8")


def test_a_file_may_hold_both_labels_and_predictions(khichdi_command, scored, answers):
    answers[["Mood", "answer"]].to_csv("p.csv", index=False)
    assert scored("evaluate p.csv p.csv --label Mood --pred answer")["Mood"]["accuracy"] == 0.9
    answers[["text"]].assign(Mood_pred=answers.answer).to_csv("p.csv", index=False)
    assert "'Mood_pred' holds predictions" in khichdi_command("evaluate p.csv p.csv", fails=True)


def test_slices_come_worst_first_with_their_rates(khichdi_command, scored, gold):
    gold.assign(script=np.where(gold.index < 50, "early", "late")).to_csv("gold.csv", index=False)
    Path("terms.txt").write_text("Cricket\n\nmov\nबुरा\n", "utf-8")
    line = "evaluate model gold.csv --label Mood --by script --by Mood --terms terms.txt --positive bad"
    found = scored(line)["Mood"]["slices"]
    late, early = found["script"]
    assert (late["slice"], late["rows"], late["accuracy"], early["accuracy"]) == ("late", 30, 1 / 3, 1)
    assert late["counts"]["miss_rate"] == [(gold.Mood[60:] == "bad").sum(), (gold.Mood[50:] == "bad").sum()]
    assert [part["macro_f1"] for part in found["Mood"]] == [None, None]
    sizes = {part["slice"]: part["rows"] for part in found["terms"]}
    assert sizes.keys() == {"Cricket", "बुरा", "(any)", "(none)"}
    assert sizes["Cricket"] == gold.text.str.contains("cricket").sum()
    assert "The rows have a column 'script'" in khichdi_command(line)
    assert "choose from script, length, identity, language, 'id'" in khichdi_command(f"{line} --by tpoic", fails=True)


@pytest.mark.parametrize(
    ("requirement", "status"),
    [
        ("Mood.accuracy>=0.75", 0),
        ("accuracy > 0.75", 3),
        ("topic.macro-f1>=1", 0),
        ("recall[FOOD]>=1", 0),
        ("script:topic.accuracy>=1", 0),
        ("topic=Film:Mood.accuracy>=0.99", 3),
        ("Mood.miss_rate<=0.01", 3),
    ],
)
def test_a_requirement_sets_the_exit_status(invoke, gold, requirement, status):
    assert invoke(main, "evaluate", "model", "gold.csv", "--positive", "bad", "--require", requirement)[0] == status


@pytest.mark.parametrize(
    "typo",
    [
        *["macro_f1", "macro_f1=>0.1", "macro_f1>=0,8", "macro_f1>=nan", "macro_fl>=0.1", "macro_f1<=1", "f1>=0.1", ""],
        *["miss_rate<=20", "miss_rate<=1", "micro_f1>=0", "recall[bda]>=0", "Mod.accuracy>=0", "scrpit:accuracy>=0"],
        *["script=Latn:accuracy>=0", "Mood=bad:Mood.macro_f1>=0", "accuracy>=0.1,accuracy>=1", "terms:accuracy>=0"],
    ],
)
def test_a_typo_in_a_requirement_never_passes(invoke, gold, typo):
    assert invoke(main, "evaluate", "model", "gold.csv", "--require", typo)[0].startswith("error: ")


def test_robustness_scores_every_disguise(khichdi_command):
    task = json.loads(khichdi_command("evaluate model train.csv --robustness --json"))["tasks"]["Mood"]
    assert len(task["macro_f1_disguised"]) == 15
    assert min(task["macro_f1_disguised"].values()) >= task["macro_f1"] - 0.03


def test_evaluate_notices_the_training_rows(khichdi_command, dev_file):
    found = json.loads(khichdi_command("evaluate model train.csv --json"))["tasks"]["Mood"]
    assert found["all_warnings"] == ["Mood: the model was trained on all of these rows"]
    assert "too high to trust" in found["verdict"]
    assert json.loads(khichdi_command("evaluate model dev.csv --json"))["tasks"]["Mood"]["all_warnings"] == []


def test_evaluate_agrees_with_scikit_learn(label_sets, khichdi_command):
    noisy = pd.DataFrame({"text": label_sets.text, "tags": [*label_sets.tags[:150], *["rude,spam"] * 89, ""]})
    noisy.to_csv("noisy.csv", index=False)
    found = json.loads(khichdi_command("evaluate several noisy.csv --json --report r.html"))["tasks"]["tags"]
    true, predicted = (tags[:239].str.get_dummies(",")[["film", "rude"]] for tags in (noisy.tags, label_sets.tags))
    assert (found["rows"], found["exact_match"]) == (239, pytest.approx(accuracy_score(true, predicted)))
    for mean in ("micro", "macro", "weighted"):
        assert found[f"{mean}_f1"] == pytest.approx(f1_score(true, predicted, average=mean))
    assert found["classes"]["film"]["f1"] == pytest.approx(f1_score(true.film, predicted.film))
    assert re.search(">rude</td><td[^>]*>none<", Path("r.html").read_text("utf-8"))
    assert "no 'spam' for tags" in khichdi_command("evaluate several noisy.csv --robustness")


def test_evaluate_refuses_other_labels_until_they_are_mapped(label_sets, khichdi_command):
    renamed = label_sets.tags.str.replace("rude", "a").str.replace("film", "b")
    label_sets.assign(tags=renamed).to_csv("other.csv", index=False)
    assert "--map" in khichdi_command("evaluate several other.csv", fails=True)
    found = json.loads(khichdi_command("evaluate several other.csv --map a=rude --map b=film --json"))
    assert found["tasks"]["tags"]["exact_match"] == 1
