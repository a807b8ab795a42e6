"""`compare`, `evaluate` on predictions and slices, requirements, and the spread over folds and seeds."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from khichdi.cli import main


@pytest.fixture
def rows(khichdi_command, comments):
    """gold.csv, in which the last 20 moods are not those that the model learned."""
    frame = pd.DataFrame(
        [(f"{text} bro", *labels) for text, *labels in comments[:80]], columns=["text", "Mood", "topic"]
    )
    frame.loc[60:, "Mood"] = frame.Mood[60:].map({"bad": "good", "good": "bad"})
    frame.insert(0, "id", range(100, 180))
    frame.to_csv("gold.csv", index=False)
    return frame


@pytest.fixture
def scored(khichdi_command):
    return lambda line: json.loads(khichdi_command(f"{line} --json"))["tasks"]


@pytest.fixture
def answers(rows):
    """Wrong on the first 8 rows."""
    return rows.assign(answer=np.where(rows.index < 8, rows.Mood.map({"bad": "good", "good": "bad"}), rows.Mood))


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "csv --no-out-header"])
def test_our_own_predictions_score_as_their_model(khichdi_command, scored, rows, form):
    khichdi_command(f"predict model gold.csv --all-probs --explain --out p.{form}")
    file = f"p.{form.split()[0]}" + " --pred-b 5 --pred-b 10" * ("header" in form)
    found = scored(f"compare model {file} gold.csv")
    assert [(own["a"] == own["b"], own["p_value"], own["mended"]) for own in found.values()] == [(True, 1, 0)] * 2
    if "header" not in form:
        alone = scored(f"evaluate {file} {file}")
        assert [own["accuracy"] for own in alone.values()] == [0.75, 1]
        assert alone["Mood"]["calibration_error"] is None


@pytest.mark.parametrize(
    ("name", "write", "options"),
    [
        ("p.txt", lambda f: "\n".join(f.answer) + "\n\n", ""),
        ("p.txt", lambda f: "\n".join(["bert", *f.answer]), ""),
        ("p.txt", lambda f: "\n".join(f"__label__{each} 0.93" for each in f.answer), ""),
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
            lambda f: "\n".join(f"{each == 'good':.18e}" for each in f.answer),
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


def test_a_model_that_does_not_fit_the_labels_is_named(khichdi_command, rows):
    khichdi_command("train gold.csv --label Mood --map bad=x --map good=y --preset fast --out other")
    assert "the model other, task Mood" in khichdi_command("compare model other gold.csv --label Mood", fails=True)


def test_a_report_says_when_there_is_no_mistake(khichdi_command, rows):
    rows.topic.to_csv("p.txt", index=False, header=False)
    khichdi_command("evaluate p.txt gold.csv --label topic --report e.html")
    assert "There are none." in Path("e.html").read_text("utf-8")


def test_a_file_may_hold_both_labels_and_predictions(khichdi_command, scored, answers):
    answers[["Mood", "answer"]].to_csv("p.csv", index=False)
    assert scored("evaluate p.csv p.csv --label Mood --pred answer")["Mood"]["accuracy"] == 0.9
    answers[["text"]].assign(Mood_pred=answers.answer).to_csv("p.csv", index=False)
    assert "'Mood_pred' holds predictions" in khichdi_command("evaluate p.csv p.csv", fails=True)


def test_compare_names_the_winner_and_the_changed_rows(khichdi_command, scored, answers):
    answers.to_csv("p.csv", index=False)
    found = scored("compare model p.csv p.csv --label Mood --pred-b answer --metric accuracy --most 2 --report c.html")[
        "Mood"
    ]
    assert (found["a"], found["b"], found["mended"], found["broken"], found["winner"]) == (0.75, 0.9, 20, 8, "B")
    assert found["p_value"] == pytest.approx(0.0357, abs=1e-4)
    assert [each["line"] for each in found["mended_rows"] + found["broken_rows"]] == [62, 63, 2, 3]
    assert "B is better than A" in Path("c.html").read_text("utf-8")
    assert "B is worse than A" in khichdi_command(
        "compare p.csv p.csv p.csv --label Mood --pred-a Mood --pred-b answer"
    )


def test_several_labels_count_a_label_that_one_side_lacks(khichdi_command, scored, rows):
    frame = rows[["text"]].assign(
        tags=rows.topic.where(rows.topic != "sport", "none") + np.where(rows.id % 2, "", ",x")
    )
    frame.to_csv("sets.csv", index=False)
    khichdi_command("train sets.csv --multi-label --preset fast --out sets --map x=")
    frame.rename(columns={"tags": "pred"}).replace("none", "").to_csv("p.csv", index=False)
    found = scored("compare sets p.csv sets.csv --metric accuracy")["tags"]
    assert (found["metric"], found["a"], found["b"]) == ("exact_match", 0.5, 1)
    assert "A: the model was trained on all of these rows, which favours it" in found["warnings"]
    assert scored("evaluate p.csv sets.csv --multi-label --by length")["tags"]["slices"]["length"][0]["miss_rate"] == 0


def test_slices_come_worst_first_with_their_rates(khichdi_command, scored, rows):
    rows.assign(script=np.where(rows.index < 50, "early", "late")).to_csv("gold.csv", index=False)
    Path("terms.txt").write_text("Cricket\n\nmov\nबुरा\n", "utf-8")
    line = "evaluate model gold.csv --label Mood --by script --by Mood --terms terms.txt --positive bad"
    found = scored(line)["Mood"]["slices"]
    late, early = found["script"]
    assert (late["slice"], late["rows"], late["accuracy"], early["accuracy"]) == ("late", 30, 1 / 3, 1)
    assert late["counts"]["miss_rate"] == [(rows.Mood[60:] == "bad").sum(), (rows.Mood[50:] == "bad").sum()]
    assert [each["macro_f1"] for each in found["Mood"]] == [None, None]
    sizes = {each["slice"]: each["rows"] for each in found["terms"]}
    assert sizes.keys() == {"Cricket", "बुरा", "(any)", "(none)"}
    assert sizes["Cricket"] == rows.text.str.contains("cricket").sum()
    assert "The rows have a column 'script'" in khichdi_command(line)
    assert "choose from script, length, identity, language, 'id'" in khichdi_command(f"{line} --by tpoic", fails=True)


def test_reports_have_the_usual_slices(khichdi_command):
    page = Path("model/report.html").read_text("utf-8")
    assert all(
        each in page
        for each in ("By script, every row is in one slice: Latin", "By length, every row", "By identity, every row")
    )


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
def test_a_requirement_sets_the_exit_status(invoke, rows, requirement, status):
    assert invoke(main, "evaluate", "model", "gold.csv", "--positive", "bad", "--require", requirement)[0] == status


@pytest.mark.parametrize(
    "typo",
    [
        *["macro_f1", "macro_f1=>0.1", "macro_f1>=0,8", "macro_f1>=nan", "macro_fl>=0.1", "macro_f1<=1", "f1>=0.1", ""],
        *["miss_rate<=20", "miss_rate<=1", "micro_f1>=0", "recall[bda]>=0", "Mod.accuracy>=0", "scrpit:accuracy>=0"],
        *["script=Latn:accuracy>=0", "Mood=bad:Mood.macro_f1>=0", "accuracy>=0.1,accuracy>=1", "terms:accuracy>=0"],
    ],
)
def test_a_typo_in_a_requirement_never_passes(invoke, rows, typo):
    assert invoke(main, "evaluate", "model", "gold.csv", "--require", typo)[0].startswith("error: ")


def test_folds_and_seeds_give_a_spread_and_keep_groups_whole(khichdi_command, rows, monkeypatch):
    from khichdi.fit import repeats

    rows.assign(thread=rows.index // 8).to_csv("threads.csv", index=False)
    fit, score, trained, held = repeats.fit_classifier, repeats.scorecards, [], []
    monkeypatch.setattr(repeats, "fit_classifier", lambda data, *more: trained.append(data) or fit(data, *more))
    monkeypatch.setattr(repeats, "scorecards", lambda model, own, name: held.append(own) or score(model, own, name))
    line = "train threads.csv --label topic --preset fast --out new --group thread"
    printed = khichdi_command(f"{line} --folds 2 --seeds 2 --tables markdown")
    assert "| 4 runs | mean | standard deviation | lowest | highest |" in printed
    assert "2-fold cross-validation, with each of 2 seeds" in Path("new/report.html").read_text("utf-8")
    assert all(set(one.examples.groups).isdisjoint(other.groups) for one, other in zip(trained, held, strict=True))
    assert sorted([*held[0].lines, *held[1].lines]) == list(range(2, 82))
    assert "11 folds need as many groups, and there are 10" in khichdi_command(f"{line} --folds 11", fails=True)
    assert "share groups with training" in khichdi_command(f"{line} --dev threads.csv --seeds 2")
