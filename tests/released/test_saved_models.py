"""A folder that the release saved answers as it did then, whatever has become of the text rules.

Commit 248b2cc wrote the folders and their answers, from made-up rows. They are never regenerated.
"""

import json

import numpy as np
import pytest

import khichdi
from khichdi.cli import main
from tests.released import private

CLASSIFIERS = [
    "fast",
    "default",
    "from-default",
    "from-another-script",
    "from-fast",
    "self-trained",
    "backbone",
    "soft-sharing",
    "distilled-fast",
    "distilled-compact",
    "threshold",
    "tags",
    "interleaved-tags",
    "tuned",
    "word-model",
]
ROUNDING = 2e-5
LEAST_WEIGHT = 2e-3  # a lighter reason may come or go with rounding


@pytest.fixture
def texts(records):
    """One is mojibake, which the release read as it stood."""
    return [private.unrepaired(row["text"]) for row in records("texts.jsonl")]


@pytest.fixture(params=["as released", "saved again"])
def load(request, released, tmp_path):
    def opened(name):
        folder = released / "models" / name
        if request.param == "saved again":
            khichdi.load(folder).save(tmp_path / name)
            folder = tmp_path / name
        return khichdi.load(folder)

    return opened


def of_task(task, results):
    return results[task] if isinstance(results, dict) else results


def check_reasons(found, stored):
    found = {(each.word, each.start, each.end): each.weight for each in found}
    stored = {tuple(place): weight for *place, weight in stored}
    nothing = dict.fromkeys(found | stored, 0)
    assert nothing | found == pytest.approx(nothing | stored, abs=LEAST_WEIGHT)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_answers_as_released(load, records, texts, name):
    model = load(name)
    labels, probabilities, reasons = model.predict(texts), model.predict_proba(texts), model.explain(texts, most=50)
    reviews = None if name == "word-model" else model.review(texts)
    for row in records(f"answers/{name}.jsonl"):
        task, text, at = row["task"], row["text"], texts.index(row["text"])
        assert of_task(task, model.classes_).tolist() == list(row["probabilities"])
        assert of_task(task, probabilities)[at] == pytest.approx(list(row["probabilities"].values()), abs=ROUNDING), (
            text
        )
        assert of_task(task, labels)[at] == row["label"], text
        assert reviews is None or of_task(task, reviews)[at] == row["review"], text
        check_reasons(of_task(task, reasons)[at], row["reasons"])


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_predict_answers_as_released(invoke, released, records, tmp_path, name):
    files = released / "models" / name, released / "texts.jsonl", "--out", tmp_path / "scored.jsonl"
    assert invoke(main, "predict", *files, "--review", "--no-repair", "--device", "cpu")[0] == 0
    scored = {row["text"]: row for row in map(json.loads, (tmp_path / "scored.jsonl").read_bytes().splitlines())}
    for row in records(f"answers/{name}.jsonl"):
        task, found = row["task"], scored[row["text"]]
        assert found[f"{task}_pred"] == row["label"], row["text"]
        assert found[f"{task}_prob"] == pytest.approx(row["probabilities"][row["label"]], abs=ROUNDING), row["text"]
        assert "review" not in row or found[f"{task}_review"] == row["review"], row["text"]


@pytest.mark.parametrize("name", ["fast", "default"])
def test_mojibake_now_gets_the_answer_of_the_plain_text(released, name):
    model, plain = khichdi.load(released / "models" / name), "तू कमीना है"
    np.testing.assert_equal(model.predict_proba([plain.encode().decode("cp1252")]), model.predict_proba([plain]))


@pytest.fixture
def tagged(records):
    rows = records("answers/tagger.jsonl")
    return [[[*word, pytest.approx(confidence, abs=ROUNDING)] for *word, confidence in row["words"]] for row in rows]


def test_a_tagger_answers_as_released(load, texts, tagged):
    found = load("tagger").tag(texts)
    assert [[[each.word, each.start, each.end, each.tag, each.confidence] for each in own] for own in found] == tagged


@pytest.mark.parametrize("name", ["tagger", "tags", "interleaved-tags"])
def test_lid_tag_answers_as_released(invoke, released, tagged, name):
    files = released / "models" / name, released / "texts.jsonl"
    code, printed, _ = invoke(main, "lid", "tag", *files, "--json", "--no-repair")
    assert code == 0
    for line, stored in zip(printed.splitlines(), tagged, strict=True):
        found = [[each["word"], each["start"], each["end"], each["tag"]] for each in json.loads(line)["words"]]
        assert found == [word for *word, _ in stored]
