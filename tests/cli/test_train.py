import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import khichdi

FAST = "--preset fast --out new"
TRAIN = "--preset fast --multi-label --out several"


def text_of(page):
    return re.sub("<.*?>", "", Path(page).read_text("utf-8").partition("</h1>")[2])


def held_out_score(printed):
    return float(re.search(r"macro F1\D+(\d\.\d+)", printed)[1])


def write_threads(comments, size):
    """Each thread has a word of its own, and a random label."""
    threads = np.arange(len(comments)) // size
    texts = [f"{text} {chr(0x4E00 + thread) * 2}" for (text, *_), thread in zip(comments, threads, strict=True)]
    labels = np.random.default_rng(0).permutation(np.arange(threads.max() + 1) % 2)[threads]
    pd.DataFrame({"thread_id": threads, "text": texts, "label": labels}).to_csv("threads.csv", index=False)


def test_train_ends_with_scores_a_baseline_and_a_report(khichdi_command, tmp_path):
    for text in (khichdi_command.training, (tmp_path / "model/report.html").read_text(encoding="utf-8")):
        assert all(part in text for part in ("Mood: 240 cross-validated rows", "majority baseline", "column"))


def test_the_default_preset_with_dev_and_unlabelled_files(khichdi_command, tmp_path, few_steps):
    (tmp_path / "dev.jsonl").write_text('{"remark": "mast", "MOOD": "Good"}\n{"remark": "idiot", "MOOD": "bad"}\n')
    (tmp_path / "raw.txt").write_text("unheard of\n" * 3)
    assert "2 dev rows" in khichdi_command(
        "train train.csv --label Mood --dev dev.jsonl --unlabelled raw.txt --out model"
    )
    assert "unheard" in khichdi.load("model").model_.ensemble.scorers[-1].groups[0][0].embedder.vocabulary.word_rows
    assert len(list((tmp_path / "model").iterdir())) == 3


def test_a_backbone_trains_from_the_command_line_and_leaves_no_checkpoint(khichdi_command, tiny_checkpoint, tmp_path):
    options = "--sharing soft-trace --loss focal --task-weights 1,2 --rate 0.004 --batch-size 16"
    printed = khichdi_command(
        f"train train.csv --label mood --label topic --backbone {tiny_checkpoint('roberta')} {options} --out tuned"
    )
    assert "Mood: 48 held-out rows" in printed
    assert len(list((tmp_path / "tuned").iterdir())) == 3
    assert "By epoch" in (tmp_path / "tuned/report.html").read_text(encoding="utf-8")
    assert json.loads(khichdi_command("evaluate tuned train.csv --json"))["tasks"]["topic"]["accuracy"] > 0.9


def test_train_takes_what_tune_found(khichdi_command):
    khichdi_command("tune train.csv --label topic --preset fast --minutes 0 --out tuned")
    khichdi_command("train train.csv --label topic --preset fast --settings tuned --settings cost=3 --out again")
    assert khichdi.load("again").settings == khichdi.load("tuned").settings | {"cost": 3}
    assert "dim does not apply" in khichdi_command(
        "train train.csv --label topic --preset fast --settings dim=32 --out m"
    )


def test_reports_have_the_usual_slices(khichdi_command):
    page = Path("model/report.html").read_text("utf-8")
    assert all(
        sentence in page
        for sentence in (
            "By script, every row is in one slice: Latin",
            "By length, every row",
            "By identity, every row",
        )
    )


def test_folds_and_seeds_give_a_spread_and_keep_groups_whole(khichdi_command, gold, monkeypatch):
    from khichdi.fit import repeats

    gold.assign(thread=gold.index // 8).to_csv("threads.csv", index=False)
    fit, score, trained, held = repeats.fit_classifier, repeats.scorecards, [], []
    monkeypatch.setattr(repeats, "fit_classifier", lambda data, *more: trained.append(data) or fit(data, *more))
    monkeypatch.setattr(repeats, "scorecards", lambda model, rows, name: held.append(rows) or score(model, rows, name))
    line = "train threads.csv --label topic --preset fast --out new --group thread"
    printed = khichdi_command(f"{line} --folds 2 --seeds 2 --tables markdown")
    assert "| 4 runs | mean | standard deviation | lowest | highest |" in printed
    assert "2-fold cross-validation, with each of 2 seeds" in Path("new/report.html").read_text("utf-8")
    assert all(set(one.examples.groups).isdisjoint(other.groups) for one, other in zip(trained, held, strict=True))
    assert sorted([*held[0].lines, *held[1].lines]) == list(range(2, 82))
    assert "11 folds need as many groups, and there are 10" in khichdi_command(f"{line} --folds 11", fails=True)
    assert "share groups with training" in khichdi_command(f"{line} --dev threads.csv --seeds 2")


def test_seeds_are_scored_on_test_rows_that_change_no_model(khichdi_command, gold):
    gold[:50].to_csv("some.csv", index=False)
    gold[50:].to_csv("test.csv", index=False)
    line = "train some.csv --label topic --preset fast --tables markdown"
    printed = khichdi_command(f"{line} --out first --seeds 2 --test test.csv")
    khichdi_command(f"{line} --out second --seed 1")
    khichdi_command(f"{line} --out plain")
    texts, truth = gold["text"][50:], gold["topic"][50:]
    first, second, plain = map(khichdi.load, ["first", "second", "plain"])
    assert (first.predict_proba(texts) == plain.predict_proba(texts)).all()
    mean = (first.score(texts, truth) + second.score(texts, truth)) / 2
    assert f"| accuracy | {mean:.4f} |" in printed.partition("topic: 2 seeds, on 30 test rows")[2]
    assert "2 seeds, on 30 test rows" in text_of("first/report.html")
    assert "Training sees 50 of the 50 texts of --test" in khichdi_command(f"{line} --out seen --test some.csv")
    assert "give one of the two" in khichdi_command(f"{line} --out both --folds 2 --test test.csv", fails=True)


def test_training_opens_each_task_with_a_verdict_and_a_good_model_has_no_warning(khichdi_command):
    assert khichdi_command.training.count("rows\n\nVerdict: The model beats shuffled labels") == 2
    assert "Warning" not in khichdi_command.training
    assert re.match(r"\s*Model: model.*\s*Verdict on Mood.*\sNext.*\s*Verdict on topic", text_of("model/report.html"))


def test_train_anywhere(khichdi_command):
    Path("long.txt").write_text("mast kal अच्छा yam ভালো " * 20 + "bakwas idiot kal yam nap tur\n", "utf-8")
    options = "train train.csv --label mood --label topic --preset fast --out windowed --anywhere"
    assert "whole texts" in khichdi_command(f"{options} mood=bad")
    assert ",good," in khichdi_command("predict model long.txt")
    assert ",bad," in khichdi_command("predict windowed long.txt")
    assert "no class 'rude'" in khichdi_command(f"{options} rude", fails=True)


def test_random_labels_by_thread_score_as_chance(khichdi_command, comments):
    write_threads(comments, size=6)
    printed = khichdi_command(f"train threads.csv {FAST}")
    assert "'thread_id' stay on one side" in printed
    assert held_out_score(printed) < 0.7
    assert held_out_score(khichdi_command(f"train threads.csv {FAST} --no-group")) > 0.9
    assert "give one" in khichdi_command(f"train threads.csv {FAST} --no-group --group thread_id", fails=True)


def test_doccanos_rows_with_no_label_are_learned_as_none(khichdi_command, comments):
    records = [
        {"text": text, "label": ["rude"] * (mood == "bad") + ["film"] * (topic == "film")}
        for text, mood, topic in comments
    ]
    Path("doccano.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert "--no-multi-label" in khichdi_command(f"train doccano.jsonl {FAST}")
    assert khichdi.load("new").classes_.tolist() == ["film", "rude"]
    assert ",none," in khichdi_command("predict new doccano.jsonl --out-format csv")
    khichdi_command("train doccano.jsonl --preset fast --out plain --no-multi-label")
    assert khichdi.load("plain").classes_.tolist() == ["film", "film,rude", "rude"]


def test_a_chats_senders_are_not_scored(khichdi_command):
    Path("chat.txt").write_text("".join(f"03/02/24, 9:14 pm - {name}: khana\n" for name in ("idiot", "mast")))
    one, other = (line.split(",khana,")[1] for line in khichdi_command("predict model chat.txt").splitlines()[1:])
    assert one == other


def test_more_folds_than_threads_give_a_fold_for_each(khichdi_command, comments):
    write_threads(comments[:60], size=10)
    assert "6-fold cross-validation" in khichdi_command(f"train threads.csv {FAST} --folds 10")


@pytest.mark.parametrize(
    "line",
    [
        "distil several --unlabelled sets.csv --out next",
        "train --from several --unlabelled sets.csv --out next",
        "train sets.csv --label tags --multi-label --from several --out next",
        "tune sets.csv --label tags --multi-label --preset fast --minutes 0 --out next",
    ],
)
def test_other_ways_to_a_model_keep_the_labels_together(line, label_sets, khichdi_command):
    assert "new head" not in khichdi_command(line)
    assert json.loads(khichdi_command("evaluate next sets.csv --json"))["tasks"]["tags"]["macro_f1"] > 0.9


def test_without_the_flag_a_set_is_a_class_and_a_note_names_the_flag(label_sets, khichdi_command):
    assert "give --multi-label" in khichdi_command("train sets.csv --label tags --preset fast --out plain")
    assert {"film,rude", "rude,film"} < set(khichdi.load("plain").classes_)


def test_a_weight_column_gives_the_model_of_sample_weight(comments, khichdi_command):
    table = pd.DataFrame(comments, columns=["text", "mood", "w"]).assign(w=[0, 1, 2.5] * 80)
    table.to_csv("weighted.csv", index=False)
    khichdi_command("train weighted.csv --weight w --preset fast --out weighted")
    same = khichdi.Classifier("fast").fit(table.text, table.mood, table.w)
    assert khichdi.load("weighted").predict_proba(table.text) == pytest.approx(same.predict_proba(table.text))
