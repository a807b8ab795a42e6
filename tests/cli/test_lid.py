import json

import pytest

from khichdi.cli import main


@pytest.fixture
def tagged_file(tagged_sentences, tmp_path):
    blocks = ("".join(map("{}\t{}\n".format, words, tags)) for words, tags in zip(*tagged_sentences, strict=True))
    (tmp_path / "tagged.txt").write_text("\n".join(blocks), encoding="utf-8")
    return tmp_path / "tagged.txt"


@pytest.fixture
def model(tagger, tmp_path):
    tagger.save(tmp_path / "tagger")
    return tmp_path / "tagger"


def test_train_then_evaluate(invoke, tagged_file, tmp_path):
    code, printed, _ = invoke(main, "lid", "train", tagged_file, "--out", tmp_path / "new", "--device", "cpu")
    assert code == 0
    assert "held-out" in printed
    assert (tmp_path / "new/report.html").exists()
    scores = json.loads(invoke(main, "lid", "evaluate", tmp_path / "new", tagged_file, "--json")[1])
    assert scores["tasks"]["tag"]["accuracy"] > 0.95


def test_a_tag_that_training_lacked_can_be_right_by_its_script(invoke, model, tmp_path):
    (tmp_path / "new.txt").write_text("yaar\tHI\nভালো\tBN\n", encoding="utf-8")
    _, printed, notes = invoke(main, "lid", "evaluate", model, tmp_path / "new.txt", "--json")
    assert json.loads(printed)["tasks"]["tag"]["classes"]["BN"]["recall"] == 1
    assert "training had no 'BN' for tag. Such rows are scored" in notes


def test_tag_writes_a_line_for_every_text(invoke, model, tmp_path):
    (tmp_path / "texts.csv").write_text('id,text\n1,"Yaar, nahi"\n2,\n3,please watch\n', encoding="utf-8")
    lines = list(map(json.loads, invoke(main, "lid", "tag", model, tmp_path / "texts.csv")[1].splitlines()))
    assert [[word["tag"] for word in line["words"]] for line in lines] == [["HI", "HI"], [], ["EN", "EN"]]
    assert [(word["start"], word["end"]) for word in lines[0]["words"]] == [(0, 4), (6, 10)]


def test_stats_counts_shares_and_the_mixing_index(invoke, tmp_path):
    (tmp_path / "a.txt").write_text("a HI\nb HI\nc HI\nd EN\n! O\n\ne EN\n\n? O\n")
    found = json.loads(invoke(main, "lid", "stats", tmp_path / "a.txt", "--json")[1])
    assert found["tags"]["HI"] == {"words": 3, "words_per_sentence": 1, "mean_share": 0.375}
    assert found["tags"]["O"]["mean_share"] is None
    assert (found["code_mixing_index"], found["code_mixing_index_of_mixed"]) == (pytest.approx(25 / 3), 25)


def test_a_classifier_trained_with_tags_predicts_without_the_tagger(invoke, model, comments, tmp_path):
    (tmp_path / "rows.csv").write_text("text,label\n" + "".join(f"{a},{b}\n" for a, b, _ in comments), encoding="utf-8")
    options = "--backbone", "compact", "--tagger", model, "--tags", "adjacent", "--device", "cpu"
    assert invoke(main, "train", tmp_path / "rows.csv", "--out", tmp_path / "model", *options)[0] == 0
    assert "holds a tagger" in invoke(main, "predict", model, tmp_path / "rows.csv")[0]
    model.rename(tmp_path / "gone")
    assert invoke(main, "predict", tmp_path / "model", tmp_path / "rows.csv")[1].count("\n") == 1 + len(comments)
