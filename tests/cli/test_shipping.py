import io
import json

import numpy as np
import pandas as pd
import pytest

import khichdi


def table(printed):
    return pd.read_csv(io.StringIO(printed), keep_default_na=False)


def test_shards_do_each_file_once_whatever_the_order(khichdi_command, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(f"mast {name}\nidiot {name}\n")
    khichdi_command("predict model a.txt b.txt c.txt --shard 0/2 --out scored")
    assert sorted(path.name for path in (tmp_path / "scored").iterdir()) == ["a.txt.csv", "c.txt.csv"]
    khichdi_command("predict model c.txt a.txt b.txt --shard 1/2 --out scored")
    for name in "abc":
        assert table(khichdi_command(f"predict model {name}.txt")).equals(pd.read_csv(f"scored/{name}.txt.csv"))


def test_predict_explains_and_marks_what_it_does_not_know(khichdi_command, tmp_path):
    (tmp_path / "new.txt").write_text("kal 😀 IDIOT goal\n你好世界\n", encoding="utf-8")
    scored = table(khichdi_command("predict model new.txt --explain --review"))
    assert scored.Mood_review.tolist() == ["", "unknown"]
    first = [json.loads(scored[f"{task}_reasons"][0])[0] for task in ("Mood", "topic")]
    assert [(each["word"], each["start"], each["end"]) for each in first] == [("IDIOT", 6, 11), ("goal", 12, 16)]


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


def test_robustness_scores_every_disguise(khichdi_command):
    task = json.loads(khichdi_command("evaluate model train.csv --robustness --json"))["tasks"]["Mood"]
    assert len(task["macro_f1_disguised"]) == 15
    assert min(task["macro_f1_disguised"].values()) >= task["macro_f1"] - 0.03


@pytest.mark.parametrize("student", ["fast", "compact"])
def test_a_student_answers_as_its_teacher(khichdi_command, comments, student):
    pd.DataFrame(comments[:40], columns=["Remark", "Mood", "topic"]).to_csv("dev.csv", index=False)
    printed = khichdi_command(f"distil model --unlabelled train.csv --dev dev.csv --student {student} --out student")
    assert "the teacher's answers on 200 texts" in printed
    texts = [text for text, *_ in comments[:40]]
    teacher, taught = (khichdi.load(each).predict_proba(texts) for each in ("model", "student"))
    for task in teacher:
        assert np.abs(teacher[task] - taught[task]).mean() < 0.05
