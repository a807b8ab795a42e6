from pathlib import Path

import numpy as np
import pytest


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "csv --no-out-header"])
def test_our_own_predictions_score_as_their_model(khichdi_command, scored, gold, form):
    khichdi_command(f"predict model gold.csv --all-probs --explain --out p.{form}")
    file = f"p.{form.split()[0]}" + " --pred-b 5 --pred-b 10" * ("header" in form)
    found = scored(f"compare model {file} gold.csv")
    assert [(task["a"] == task["b"], task["p_value"], task["mended"]) for task in found.values()] == [(True, 1, 0)] * 2
    if "header" not in form:
        alone = scored(f"evaluate {file} {file}")
        assert [task["accuracy"] for task in alone.values()] == [0.75, 1]
        of_model = scored("evaluate model gold.csv")["Mood"]
        for score in ("calibration_error", "auc", "average_precision"):
            assert alone["Mood"][score] == pytest.approx(of_model[score], abs=0.01)


def test_a_model_that_does_not_fit_the_labels_is_named(khichdi_command, gold):
    khichdi_command("train gold.csv --label Mood --map bad=x --map good=y --preset fast --out other")
    assert "the model other, task Mood" in khichdi_command("compare model other gold.csv --label Mood", fails=True)


def test_compare_names_the_winner_and_the_changed_rows(khichdi_command, scored, answers):
    answers.to_csv("p.csv", index=False)
    found = scored("compare model p.csv p.csv --label Mood --pred-b answer --metric accuracy --most 2 --report c.html")[
        "Mood"
    ]
    assert (found["a"], found["b"], found["mended"], found["broken"], found["winner"]) == (0.75, 0.9, 20, 8, "B")
    assert found["p_value"] == pytest.approx(0.0357, abs=1e-4)
    assert [row["line"] for row in found["mended_rows"] + found["broken_rows"]] == [62, 63, 2, 3]
    assert "B is better than A" in Path("c.html").read_text("utf-8")
    assert "B is worse than A" in khichdi_command(
        "compare p.csv p.csv p.csv --label Mood --pred-a Mood --pred-b answer"
    )


def test_several_labels_count_a_label_that_one_side_lacks(khichdi_command, scored, gold):
    frame = gold[["text"]].assign(
        tags=gold.topic.where(gold.topic != "sport", "none") + np.where(gold.id % 2, "", ",x")
    )
    frame.to_csv("sets.csv", index=False)
    khichdi_command("train sets.csv --multi-label --preset fast --out sets --map x=")
    frame.rename(columns={"tags": "pred"}).replace("none", "").to_csv("p.csv", index=False)
    found = scored("compare sets p.csv sets.csv --metric accuracy")["tags"]
    assert (found["metric"], found["a"], found["b"]) == ("exact_match", 0.5, 1)
    assert "A: the model was trained on all of these rows, which favours it" in found["warnings"]
    assert scored("evaluate p.csv sets.csv --multi-label --by length")["tags"]["slices"]["length"][0]["miss_rate"] == 0


def test_more_than_two_systems_get_one_table(khichdi_command, scored, answers):
    answers[["text", "answer"]].to_csv("p.csv", index=False)
    answers[["text"]].assign(first="bad", second=answers.Mood).to_csv("q.csv", index=False)
    line = "compare model p.csv q.csv model gold.csv --label Mood --pred second --metric accuracy"
    found = scored(line)["Mood"]
    assert [(system["name"], system["accuracy"]) for system in found["systems"]] == [
        ("q.csv", 1),
        ("p.csv", 0.9),
        ("model", 0.75),
        ("model", 0.75),
    ]
    assert (found["winner"], len(found["pairs"])) == ("C", 6)
    printed = khichdi_command(f"{line} --tables markdown --report ranking.html")
    assert printed.count("| system |") == 1
    assert "| (C) q.csv | 1.0000 | 1.000 to 1.000 |  |  | A, B, D |" in printed
    assert "is better than each of the others" in Path("ranking.html").read_text("utf-8")


def test_a_ranking_of_several_labels_warns_of_a_model_that_saw_the_rows(scored, label_sets):
    label_sets[["text"]].assign(tags_pred="none").to_csv("p.csv", index=False)
    found = scored("compare p.csv several p.csv sets.csv --metric accuracy")["tags"]
    assert (found["metric"], found["winner"]) == ("exact_match", "B")
    assert found["warnings"] == ["B: the model was trained on all of these rows, which favours it"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("model gold.csv", "two or more systems"),
        ("model model model", "and then the labelled rows"),
        ("- - model gold.csv", "read only once"),
        ("model model model gold.csv --pred answer", "--pred is for the files"),
        ("model model train.csv gold.csv", "train.csv"),
    ],
)
def test_wrong_arguments_get_one_line(khichdi_command, gold, arguments, cause):
    assert cause in khichdi_command(f"compare {arguments}", fails=True)
