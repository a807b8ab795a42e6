import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import khichdi
from khichdi.model.masks.judge import Judge

INSULTS = ["madarchod", "harami", "chutiya", "kamina", "gandu", "bhosdike", "haramkhor", "nalayak", "bewakoof", "कमीना"]
PLAIN = ["yeh", "video", "kal", "ki", "baat", "hai", "tu", "bhai", "dekho", "aaj", "ghar", "tod", "dunga", "तू", "है"]


@pytest.fixture(scope="module")
def model():
    choose = random.Random(0)
    harmless = [" ".join(choose.sample(PLAIN, 4)) for _ in range(300)]
    abusive = [" ".join(choose.sample([choose.choice(INSULTS), *choose.sample(PLAIN, 3)], 4)) for _ in range(300)]
    labels = ["ok"] * 300 + ["abusive"] * 300
    return khichdi.Classifier("fast", anywhere="abusive").fit(harmless + abusive, labels)


def stars(word):
    return "*" * len(word)


def test_every_insult_is_starred_however_many_there_are(model):
    text = " ki ".join(INSULTS)
    assert model.mask([text, "kal ki baat hai"]) == [" ki ".join(map(stars, INSULTS)), "kal ki baat hai"]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("tu m@darch0d hai", "tu ********* hai"),
        ("tu h*r*mi hai", "tu ****** hai"),
        ("bhai h a r a m i dekho", "bhai * * * * * * dekho"),
        ("video.harami, 𝐠𝐚𝐧𝐝𝐮!", "video.******, *****!"),
        ("ma.darchod bhai", "********** bhai"),
    ],
)
def test_a_disguised_word_is_starred_whole(model, text, masked):
    assert model.mask([text]) == [masked]


def test_mojibake_stays_as_it_was_written_around_the_stars(model):
    you, insult = (word.encode().decode("cp1252") for word in ("तू", "कमीना"))
    assert model.mask([f"{you} {insult} {you}", you]) == [f"{you} {stars(insult)} {you}", you]


def test_insults_far_apart_in_a_long_comment_are_all_starred(model):
    filler = " kal ki baat hai " * 200
    assert model.mask([filler.join(INSULTS)]) == [filler.join(map(stars, INSULTS))]


def test_a_flagged_phrase_is_starred_and_an_ignored_one_is_spared(model):
    ruled = khichdi.Classifier.of(model.model_)
    ruled.flag("tod dunga", "abusive")
    ruled.ignore("kamina bhai")
    assert ruled.mask(["kamina bhai, ghar tod dunga harami"]) == ["kamina bhai, ghar *** ***** ******"]


def test_where_no_word_is_abusive_alone_words_go_until_the_comment_passes(model, monkeypatch):
    monkeypatch.setattr("khichdi.model.masks.masking._LEAST_EVIDENCE", 100)
    monkeypatch.setattr("khichdi.model.masks.masking._PLAIN_EVIDENCE", 100)
    assert model.mask(["tu harami hai gandu bhai"]) == ["tu ****** hai ***** bhai"]


def test_a_slow_model_reads_a_bounded_number_of_texts(model, monkeypatch):
    read, verdicts = [], Judge.verdicts
    monkeypatch.setattr(Judge, "is_slow", True)
    monkeypatch.setattr(Judge, "verdicts", lambda judge, texts: read.extend(texts) or verdicts(judge, texts))
    words = [first + second + third for first in PLAIN for second in PLAIN for third in PLAIN]
    (masked,) = model.mask([" ".join([*words, *INSULTS])])
    assert masked.endswith(" ".join(map(stars, INSULTS)))
    assert len(read) < 450


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from([*INSULTS[:3], *PLAIN[:3], *" .@\n😂\ud83d"]), max_size=12).map("".join)))
def test_only_stars_differ_and_only_in_flagged_texts(model, texts):
    for text, masked in zip(texts, model.mask(texts), strict=True):
        assert all(after in (before, "*") for before, after in zip(text, masked, strict=True))
        assert masked == text or model.predict([text])[0] == "abusive"
        assert [masked] == model.mask([text])


@pytest.mark.parametrize("name", ["fast-v1", "default-v1", "backbone-v1", "adapted-v1"])
def test_every_kind_of_model_masks_once_its_harmful_class_is_named(fixtures, name):
    model, text = khichdi.load(fixtures / name), "बुरा mast idiot khana"
    label = model.predict([text])[0]
    assert "*" in model.mask([text], harmful=label)[0]


def test_a_model_that_names_no_harm_asks_for_it(comments):
    texts = [text for text, *_ in comments]
    model = khichdi.Classifier("fast").fit(texts, ["a", "b"] * (len(texts) // 2))
    with pytest.raises(khichdi.InputError, match="give `harmful` one of a, b"):
        model.mask(["kal"])
