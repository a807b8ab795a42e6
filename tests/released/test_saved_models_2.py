"""A folder of format 2 answers as it did when it was saved, and again after this version has saved it.

Commit 28f634f wrote the folders and their answers, from made-up rows. They are never regenerated.
An answer file has a line for each task, whose lists follow `texts.jsonl`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import khichdi
from khichdi.cli import main

ANSWERS = Path(__file__).parents[1] / "fixtures" / "released-2" / "answers"
CLASSIFIERS = sorted(path.stem for path in ANSWERS.iterdir() if path.stem != "tagger")
LARGE = "from-ready-abuse"  # it holds the whole ready model of that release
ROUNDING = 2e-5
LEAST_WEIGHT = 2e-3  # a lighter reason may come or go with rounding


@pytest.fixture
def texts(released_2, records):
    return [row["text"] for row in records(released_2 / "texts.jsonl")]


@pytest.fixture
def load(released_2, tmp_path):
    def opened(name, *, saved_again=False):
        model = khichdi.load(released_2 / "models" / name)
        if not saved_again:
            return model
        model.save(tmp_path / name)
        return khichdi.load(tmp_path / name)

    return opened


def of_task(task, results):
    return results[task] if isinstance(results, dict) else results


def as_lists(values):
    return values.tolist() if isinstance(values, np.ndarray) else values


def check_predictions(model, texts, task, stored):
    probabilities = of_task(task, model.predict_proba(texts))
    np.testing.assert_allclose(probabilities, stored["probabilities"], rtol=0, atol=ROUNDING)
    assert as_lists(of_task(task, model.predict(texts))) == stored["labels"]


def check_reasons(found, stored):
    if isinstance(stored, dict):  # by label
        assert list(map(str, found)) == list(stored)
        for label, reasons in found.items():
            check_reasons(reasons, stored[str(label)])
        return
    found = {(reason.word, reason.start, reason.end): reason.weight for reason in found}
    stored = {tuple(place): weight for *place, weight in stored}
    nothing = dict.fromkeys(found | stored, 0)
    assert nothing | found == pytest.approx(nothing | stored, abs=LEAST_WEIGHT)


@pytest.mark.parametrize(
    ("name", "saved_again"),
    [(name, False) for name in CLASSIFIERS] + [(name, True) for name in CLASSIFIERS if name != LARGE],
)
def test_a_classifier_answers_as_released(load, records, texts, name, saved_again):
    model = load(name, saved_again=saved_again)
    answers = records(ANSWERS / f"{name}.jsonl")
    for stored in answers:
        task = stored["task"]
        assert of_task(task, model.classes_).tolist() == stored["classes"]
        check_predictions(model, texts, task, stored)
        assert of_task(task, model.review(texts)) == stored["review"]

        explained = [texts[int(place)] for place in stored["reasons"]]
        reasons = of_task(task, model.explain(explained, most=50))
        for found, expected in zip(reasons, stored["reasons"].values(), strict=True):
            check_reasons(found, expected)

        if "base_rate" in stored:  # a threshold rules one out
            rated = stored["base_rate"]
            adjusted = model.with_base_rate(rated["rate"], rated["label"], task=task if len(answers) > 1 else None)
            check_predictions(adjusted, texts, task, rated)


@pytest.mark.parametrize("name", ["default", "rules", "threshold", "anywhere", "tasks", "integers", "from-fast"])
def test_predict_answers_as_released(invoke, released_2, records, tmp_path, name):
    files = released_2 / "models" / name, released_2 / "texts.jsonl", "--out", tmp_path / "scored.jsonl"
    assert invoke(main, "predict", *files, "--review", "--device", "cpu")[0] == 0
    rows = list(map(json.loads, (tmp_path / "scored.jsonl").read_bytes().splitlines()))
    for stored in records(ANSWERS / f"{name}.jsonl"):
        task = stored["task"]
        places = [stored["classes"].index(label) for label in stored["labels"]]
        probabilities = [by_class[place] for by_class, place in zip(stored["probabilities"], places, strict=True)]
        assert [row[f"{task}_pred"] for row in rows] == stored["labels"]
        assert [row[f"{task}_prob"] for row in rows] == pytest.approx(probabilities, abs=ROUNDING)
        assert [row[f"{task}_review"] for row in rows] == stored["review"]


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_tagger_answers_as_released(load, records, texts, saved_again):
    stored = [row["words"] for row in records(ANSWERS / "tagger.jsonl")]
    tagged = load("tagger", saved_again=saved_again).tag(texts[: len(stored)])
    for found, words in zip(tagged, stored, strict=True):
        assert [[word.word, word.start, word.end, word.tag] for word in found] == [word[:4] for word in words]
        assert [word.confidence for word in found] == pytest.approx([word[4] for word in words], abs=ROUNDING)
