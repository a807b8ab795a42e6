import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import khichdi
from khichdi.model.folders import open_classifier
from khichdi.model.reviews import reviews

KINDS = ["word-model-v1", "fast-v1", "default-v1", "backbone-v1", "characters-v1", "adapter-tags-v1", "adapted-v1"]


@pytest.fixture(scope="module")
def model(comments):
    texts, moods, _ = zip(*comments, strict=True)
    return khichdi.Classifier("fast").fit(texts, moods)


def test_every_place_of_the_marking_word_comes_first(model):
    (reasons,) = model.explain(["𝐢𝐝𝐢𝐨𝐭, kal yam Idiot"], most=1)
    assert [reason[:3] for reason in reasons] == [("𝐢𝐝𝐢𝐨𝐭", 0, 5), ("Idiot", 15, 20)]


def test_an_insult_after_three_thousand_words_is_found(model):
    text = "kal yam " * 1500 + "bakwas"
    assert model.explain([text])[0][0][:2] == ("bakwas", 12000)


@settings(max_examples=25)
@given(st.lists(st.text(st.sampled_from("idot mas.😂\n\ud83dबुरा"), max_size=30), max_size=3))
def test_reasons_point_into_their_text_and_ignore_its_neighbours(model, texts):
    for text, reasons in zip(texts, model.explain(texts), strict=True):
        assert all(text[each.start : each.end] == each.word and each.weight > 0 for each in reasons)
        assert [each[:3] for each in reasons] == [each[:3] for each in model.explain([text])[0]]


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_model_explains_and_marks_an_empty_text(fixtures, name):
    model, text = khichdi.load(fixtures / name), "बुरा mast idiot khana"
    label = model.classes_.tolist().index(model.predict([text])[0])
    reasons, none = model.explain([text, ""])
    assert none == []
    for reason in reasons:
        with_it, without = model.predict_proba([text, text.replace(reason.word, "")])[:, label]
        assert without < with_it
    model = open_classifier(fixtures / name).to("cpu")
    assert reviews(model, [text, "?!"], model.predict([text, "?!"]))[0][1] == "unknown"


def test_a_misspelling_is_known_and_another_script_is_not(model):
    assert model.review(["biryanii", "qzxwq", "சரி", "https://example.org", ""]) == [None, *["unknown"] * 4]
