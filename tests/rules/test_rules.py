import json
import pickle
import shutil
from copy import copy

import numpy as np
import pytest

import khichdi
from khichdi import InputError
from khichdi.fit.distillation import distil
from khichdi.serving.schemas import Extras
from khichdi.serving.service import Service

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def trained(comments):
    texts, moods, _ = zip(*comments, strict=True)
    tags = [[tag for tag in (mood, topic) if tag in ("bad", "film")] for _, mood, topic in comments]
    return khichdi.Classifier("fast", anywhere={"mood": "bad"}).fit(texts, {"mood": moods, "tags": tags})


@pytest.fixture
def model(trained):
    return copy(trained)


def probabilities(model, texts):
    return np.hstack([each.probabilities for each in model.model_.predict(texts)])


@pytest.mark.parametrize(
    "name", ["", "fast-v1", "default-v2", "adapted-v1", "backbone-v1", "word-model-v1", "labels-v2"]
)
def test_an_ignored_word_counts_as_absent_for_every_kind_of_model(name, model, fixtures):
    model = khichdi.load(fixtures / name) if name else model
    long = "kal yam nap tur mast movie kal yam nap"
    pairs = {"Bakwasabad mast": "mast", "idiot b4kwasabad, hai": "idiot , hai", "bakwasabad": "", "mast": "mast"}
    pairs |= {f"{long} bakwasabad idiot {long}": f"{long} idiot {long}", "படம் bakwasabad bakwasabad": "படம்"}
    texts, without = list(pairs), list(pairs.values())
    expected, marks = probabilities(model, without), model.review(without)
    assert not np.array_equal(probabilities(model, texts), expected)
    model.ignore("bakwasabad")
    assert np.array_equal(probabilities(model, texts), expected)
    assert model.review(texts) == marks
    among_others = probabilities(model, ["mast"] * 30 + texts)  # then only the cut texts are scored again
    assert among_others[30:] == pytest.approx(expected, abs=1e-5)


def test_reasons_name_the_rule_and_point_into_the_users_text(model):
    text = "Kuttanad  kal kuttanad idiot"
    (plain,) = model.explain(["kal idiot"], most=1)["mood"][0]
    first, *ignored = model.ignore("Kuttanad").explain([text], most=1)["mood"][0]
    assert first == ("idiot", 23, 28, plain.weight, None)
    assert [tuple(reason) for reason in ignored] == [
        ("Kuttanad", 0, 8, 0, "ignore Kuttanad"),
        ("kuttanad", 14, 22, 0, "ignore Kuttanad"),
    ]
    flagged = pickle.loads(pickle.dumps(model.flag("kal idiot", "good").explain([text])["mood"][0]))
    assert [reason.rule for reason in flagged] == ["flag kal idiot as good", "ignore Kuttanad", "ignore Kuttanad"]
    assert flagged[0] == ("kal kuttanad idiot", 10, 28, 1, "flag kal idiot as good")


def test_a_flag_forces_one_task_or_one_label(model, trained):
    texts = ["mast goal zorba", "mast goal", "zorba"]
    with pytest.raises(InputError, match="class of mood and tags"):
        model.flag("zorba", "bad")
    model.flag("zorba", "bad", task="mood").flag({"zorba"}, "film")
    assert model.predict(texts[:2])["mood"].tolist() == ["bad", "good"]
    assert model.predict(texts[:2])["tags"] == [["film"], []]
    assert model.predict_proba(texts)["mood"][0].tolist() == [1, 0]
    assert model.predict_proba(texts)["tags"][0].tolist() == [trained.predict_proba(texts)["tags"][0, 0], 1]
    assert [each.review(texts)["mood"][2] for each in (trained, model)] == ["unknown", None]
    assert model.explain(texts)["tags"][0]["film"][0].rule == "flag zorba as film"
    assert model.remove_rules("ZORBA", task="mood").rules_ == [("flag", "zorba", "tags", "film", False)]
    assert model.predict([])["tags"] == trained.rules_ == []


def test_a_longer_flag_wins_and_the_model_chooses_between_equals(model):
    model.flag("dog", "bad", task="mood").flag(["hot dog", "dog park", "thanks"], "good")
    texts = ["idiot hot dog", "idiot dog park", "idiot hot dog, dog", "idiot thanks dog", "mast thanks dog"]
    assert model.predict(texts)["mood"].tolist() == ["good", "good", "bad", "bad", "good"]
    assert [[each.word for each in own] for own in model.explain(texts[:4:3])["mood"]] == [["hot dog"], ["dog"]]


def test_a_flag_outranks_a_threshold(model, comments):
    texts, moods, _ = zip(*((f"{text} nap", *rest) for text, *rest in comments), strict=True)
    model.flag("zorba", "good").set_threshold(texts, {"mood": moods}, "bad", recall=0.9, review=1, task="mood")
    with pytest.warns(UserWarning, match="threshold for bad was chosen with other rules"):
        model.flag("zorbo", "bad", task="mood")
    assert model.predict(["idiot zorba", "mast zorbo"])["mood"].tolist() == ["good", "bad"]
    assert model.review(["idiot zorba", "mast zorbo"])["mood"] == [None, None]


def test_surprises_are_named(model):
    model.flag(["zorba", "big zorbo"], "good")
    warned = {"Zorba": "Replaced: flag zorba as good", "zorbo": "never match: 'big zorbo'", "c++": "'c\\+\\+' as 'c'"}
    for phrase, warning in warned.items():
        with pytest.warns(UserWarning, match=warning):
            model.ignore(phrase)
    with pytest.warns(UserWarning, match="hold no word: '!!'"):
        model.ignore(["!!", "ok", " "])
    for phrases, cause in (("!!", "no word in"), ([], "at least one"), ("word " * 13, "limit of 12 words")):
        with pytest.raises(InputError, match=cause):
            model.ignore(phrases)
    with pytest.raises(InputError, match="no rule for 'nothing'"):
        model.remove_rules("nothing")


def test_a_sound_that_would_match_everyday_words_is_named(model, comments):
    with pytest.warns(UserWarning, match="Too short to match by sound.*'gu'$"):
        model.ignore(["gu", "gu zorba", "🖕"], across_scripts=True)
    assert [rule.across_scripts for rule in model.rules_] == [False, True, True]
    with pytest.warns(UserWarning, match=r"common word.*: 'मस्त' \(\d+% of training texts\)$") as caught:
        model.ignore(["मस्त", "zorba"], across_scripts=True)
    share = np.mean(["mast" in text.lower().split() for text, *_ in comments])
    assert int(str(caught[0].message).split("(")[-1].split("%")[0]) == pytest.approx(100 * share, abs=1.5)


@pytest.mark.parametrize("name", ["fast-v1", "default-v2", "rules-v2"])
def test_skipping_the_flagged_texts_changes_no_answer(name, fixtures):
    model = khichdi.load(fixtures / name)
    task, texts = model.model_.tasks[0], ["idiot b4kwas", "mast film", "", "படம் mast"] * 4
    first, second = (model.flag(word, task.labels[at], task=task.name).model_ for at, word in enumerate(["zz", "yy"]))
    plain = model.remove_rules(["zz", "yy"]).model_
    mixed = [text + tail for text in texts for tail in ("", " zz", " yy zz")]
    for at, (own, expected) in enumerate(zip(second.predict(mixed), plain.predict(mixed), strict=True)):
        if at == 0:
            expected.probabilities[2::3] = np.eye(len(task.labels))[expected.probabilities[2::3, :2].argmax(1)]
            expected.probabilities[1::3] = np.eye(len(task.labels))[0]
        assert own.probabilities == pytest.approx(expected.probabilities, abs=1e-5)
    assert first.predict(mixed)[0].classes[2::3].tolist() == [0] * len(texts)


def test_a_request_is_read_once_for_its_answers_and_its_marks(model, monkeypatch):
    rules, calls = model.flag("zorba", "good").model_.rules, []
    find = rules.phrases.find
    monkeypatch.setattr(rules.phrases, "find", lambda texts: calls.append(texts) or find(texts))
    Service(model.model_, None).results(["mast zorba", "idiot"], Extras())
    assert len(calls) == 1


def test_rules_are_saved_pickled_distilled_served_and_copied(model, trained, comments, tmp_path):
    model.flag("zorba", "bad", task="mood", across_scripts=True).ignore("idiot").save(tmp_path)
    student = khichdi.Classifier.of(distil(model.model_, [text for text, *_ in comments], "fast").student)
    for other in (khichdi.load(tmp_path), pickle.loads(pickle.dumps(model)), student, copy(trained).copy_rules(model)):
        assert other.rules_ == model.rules_
        assert other.predict(["mast ज़ोरबा", "idiot idiot mast"])["mood"].tolist() == ["bad", "good"]
    (answer,) = Service.of(tmp_path, "cpu").results(["mast zorba"], Extras(explain=True))
    reason = {"word": "zorba", "start": 5, "end": 10, "weight": 1, "rule": "flag zorba as bad"}
    assert answer["tasks"]["mood"]["reasons"] == [reason | {"start_utf16": 5, "end_utf16": 10}]


def test_a_model_that_starts_from_one_with_rules_is_told_that_it_has_none(fixtures, comments):
    texts, moods, _ = zip(*comments[:40], strict=True)
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        model = khichdi.Classifier("fast", start_from=fixtures / "rules-v2").fit(texts, moods)
    assert any("rules do not carry over" in str(each.message) for each in caught)
    assert model.rules_ == []


def test_a_saved_folder_with_rules_keeps_its_answers(fixtures):
    model = khichdi.load(fixtures / "rules-v2")
    assert [rule.action for rule in model.rules_] == ["flag", "flag", "ignore"]
    texts = ["mast m.a.s.t g4ndagi", "bakwas ज़बरदस्त फिल्म", "Bakwasabad mast"]
    assert model.predict_proba(texts).tolist() == [[1, 0], [0, 1], model.predict_proba(["mast"])[0].tolist()]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"phrase": "a", "task": "other", "label": 0}, "damaged"),
        ({"phrase": "a", "task": "label", "label": 2}, "damaged"),
        ({"phrase": "a", "task": "label"}, "damaged"),
        ({"phrase": "!"}, "damaged"),
        ({"phrase": "a", "pattern": True}, "newer version"),
    ],
)
def test_a_rule_that_does_not_fit_is_refused(rule, cause, fixtures, tmp_path):
    file = shutil.copytree(fixtures / "rules-v2", tmp_path / "model") / "model.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"rules": [rule]}))
    with pytest.raises(InputError, match=cause):
        khichdi.load(file.parent)
