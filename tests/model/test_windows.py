import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import khichdi
from khichdi import Classifier, InputError
from khichdi.fit.distillation import distil
from khichdi.model.stages.stage import logits_of
from khichdi.model.windows import WINDOW_WORDS, Windows
from khichdi.serving.schemas import Extras
from khichdi.serving.service import Service
from khichdi.text import LATEST_TEXT_RULES

HARMLESS = " ".join(random.Random(0).choices(["mast", "अच्छा", "ভালো", "kal", "yam", "nap", "movie", "tur"], k=90))
INSULT = "bakwas idiot"
BURIED = f"{HARMLESS} {INSULT} {HARMLESS}"


@pytest.fixture(scope="module")
def rows(comments):
    texts, moods, topics = map(list, zip(*comments, strict=True))
    return texts, moods, topics


@pytest.fixture(scope="module")
def model(rows):
    return Classifier("fast", anywhere="bad").fit(*rows[:2])


def test_a_buried_insult_is_found_and_a_long_harmless_text_passes(model, rows):
    whole = Classifier("fast").fit(*rows[:2])
    assert whole.predict([BURIED]) == ["good"]
    assert model.predict([BURIED, HARMLESS, " ".join([HARMLESS] * 100)]).tolist() == ["bad", "good", "good"]
    assert np.array_equal(model.predict_proba(rows[0]), whole.predict_proba(rows[0]))  # they are short


@pytest.mark.parametrize("kind", ["default", "backbone", "from", "student"])
def test_every_kind_of_model_has_windows(kind, model, rows, monkeypatch):
    monkeypatch.setattr("khichdi.fit.backbones._LEAST_STEPS", 60)
    options = {"backbone": {"backbone": "compact"}, "from": {"start_from": model}}.get(kind, {})
    if kind == "student":
        fitted = Classifier.of(distil(model.model_, rows[0], "fast").student)
    else:
        fitted = Classifier(anywhere="bad", device="cpu", **options).fit(*rows[:2])
    buried, harmless = fitted.predict_proba([BURIED, HARMLESS])[:, 0]
    assert harmless < buried
    assert logits_of(fitted.model_.chain, [BURIED])[0][0, 0] > logits_of(fitted.model_.chain.inner, [BURIED])[0][0, 0]
    assert fitted.model_.origin.parameters["anywhere"] == {"label": ["bad"]}


def test_reasons_point_at_the_window(model):
    (reasons,) = model.explain([BURIED], most=2)
    assert len(reasons) == 2
    assert all(BURIED[each.start : each.end] == each.word and each.word in INSULT.split() for each in reasons)


def test_it_survives_saving_pickling_cloning_and_serving(model, rows, tmp_path):
    model.save(tmp_path / "model")
    loaded = khichdi.load(tmp_path / "model")
    for other in (loaded, pickle.loads(pickle.dumps(model)), clone(loaded).fit(*rows[:2]), clone(model).fit(*rows[:2])):
        assert other.predict_proba([BURIED]) == pytest.approx(model.predict_proba([BURIED]))
    assert (
        Service.of(tmp_path / "model", "cpu").results([BURIED], Extras(explain=True))[0]["tasks"]["label"]["label"]
        == "bad"
    )


def test_a_threshold_is_set_on_the_windowed_probabilities(model):
    own = pickle.loads(pickle.dumps(model))
    texts = [f"{text} {number}" for number in range(40) for text in (BURIED, HARMLESS)]
    assert own.set_threshold(texts, ["bad", "good"] * 40, "bad", recall=0.9).precision == 1
    assert own.predict([BURIED, HARMLESS]).tolist()[1] == "good"


@given(st.lists(st.sampled_from(["", "?!", INSULT, HARMLESS, BURIED, "mast " * 7]), max_size=5))
def test_an_answer_does_not_depend_on_its_batch(model, texts):
    alone = np.array([model.predict_proba([text])[0] for text in texts]).reshape(-1, 2)
    assert model.predict_proba(texts) == pytest.approx(alone, abs=1e-5)


@given(st.lists(st.integers(0, 40), max_size=4))
def test_windows_are_full_and_hold_every_word_a_few_times(lengths):
    texts = [", ".join(f"w{at}" for at in range(length)) for length in lengths]
    windows = Windows.of(texts, LATEST_TEXT_RULES)
    for row, length in enumerate(lengths):
        own = [each.split(", ") for each in windows.batch[len(texts) :][slice(*windows.offsets[row : row + 2])]]
        assert all(len(words) == WINDOW_WORDS for words in own)
        assert len({word for words in own for word in words}) == length * (length > WINDOW_WORDS)
        assert len(own) * WINDOW_WORDS <= 2 * length


@pytest.mark.parametrize(
    ("anywhere", "classes"),
    [
        ("BAD", [[0], []]),
        ("topic=film", [[], [0]]),
        (["bad", "sport", "film"], [[0], [0, 2]]),
        ({"mood": "bad", "topic": ["food"]}, [[0], [1]]),
    ],
)
def test_a_class_is_named_alone_or_with_its_task(rows, anywhere, classes):
    fitted = Classifier("fast", anywhere=anywhere).fit(rows[0], {"mood": rows[1], "topic": rows[2]})
    assert fitted.model_.anywhere == classes
    assert fitted.predict_proba([BURIED])["topic"].sum() == pytest.approx(1)


def test_the_class_may_be_zero(rows):
    assert Classifier("fast", anywhere=0).fit(rows[0], np.equal(rows[1], "good") * 1).predict([BURIED]) == [0]


@pytest.mark.parametrize(
    ("anywhere", "message"),
    [
        ("rude", "no class 'rude'"),
        ("bad", "TASK=CLASS"),
        ("c=bad", "no task 'c'"),
        (["a=bad", "a=good"], "every class"),
    ],
)
def test_a_wrong_class_is_refused(rows, anywhere, message):
    with pytest.raises(InputError, match=message):
        Classifier("fast", anywhere=anywhere).fit(rows[0], {"a": rows[1], "b": rows[1]})
