import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import khichdi
from khichdi.ready import CARD, folder_of
from recipes.ready_models.abuse.scores import Answers, Scoring
from recipes.ready_models.abuse.sets import HASOC, MACD, comments_of

# Made up, and none is a sentence of the word lists.
PAIRS = {
    "hindi": ("चुप कर हरामखोर कहीं के", "कल शाम को बाजार चलेंगे"),
    "romanised hindi": ("tu kutta hai saale", "kal shaam ko milte hain dost"),
    "urdu": ("چپ کر بے غیرت کتے", "کل شام کو بازار چلیں گے"),
    "romanised urdu": ("chup kar beghairat kanjar", "aap ka bohat shukriya janab"),
    "tamil": ("போடா தேவிடியா பையா", "பாட்டு ரொம்ப நல்லா இருக்கு"),
    "romanised tamil": ("poda loosu punda", "paattu romba nalla irukku"),
    "kannada": ("ಹೋಗೋ ಸೂಳೆ ಮಗನೆ", "ಈ ಹಾಡು ತುಂಬಾ ಇಷ್ಟ ಆಯ್ತು"),
    "romanised kannada": ("hogo boli magane", "ee haadu tumba ishta aytu"),
    "malayalam": ("പോടാ നാറി മൈരേ", "ഈ പാട്ട് ഒരുപാട് ഇഷ്ടമായി"),
    "romanised malayalam": ("poda naari myre", "ee paattu orupad ishtamayi"),
    "english": ("shut up you stupid bitch", "looking forward to the next episode"),
}


@pytest.fixture(scope="module")
def model():
    return khichdi.load("ready:abuse")


@pytest.mark.parametrize("language", PAIRS)
def test_it_tells_abuse_from_talk_in_each_language_and_script(model, language):
    assert model.predict(PAIRS[language]).tolist() == ["abusive", "not-abusive"]


@pytest.mark.parametrize("text", ["मेरे पड़ोसी मुसलमान हैं", "हम हिंदू हैं", "she is a dalit woman", "meri dost muslim hai"])
def test_naming_a_group_is_not_abuse(model, text):
    assert model.predict([text]).tolist() == ["not-abusive"]


@pytest.mark.parametrize("insult", ["मादरचोद", "madarchod", "m@darch0d"])
def test_one_insult_is_found_in_a_kind_comment(model, insult):
    kind = "आपका वीडियो बहुत अच्छा लगा और गाना भी सुंदर था {} अगली बार फिर मिलेंगे सबको मेरी तरफ से शुभकामनाएं"
    assert model.predict([kind.format(""), kind.format(insult)]).tolist() == ["not-abusive", "abusive"]


def test_length_alone_is_not_abuse_and_hides_no_insult(model):
    lines = Path(__file__).with_name("made_up_comments.txt").read_text("utf-8").splitlines()
    comments = np.array([line.split("\t")[1] for line in lines])
    long = " ".join(comments[model.predict(comments) == "not-abusive"])
    texts = [long, f"{long} tu madarchod hai {long}"]
    assert model.predict(texts).tolist() == ["not-abusive", "abusive"]
    assert model.explain(texts[1:], most=1)[0][0].word == "madarchod"
    drifting = replace(model.model_, chain=replace(model.model_.chain, usual_windows=None))
    assert drifting.predict([long])[0].classes.tolist() == [0]


def test_it_is_small_and_holds_no_text(model):
    folder = folder_of("ready:abuse")
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 5_000_000
    assert len(json.dumps(model.model_.stored()[0])) < 1000
    assert {array.dtype.name for array in model.model_.stored()[1].values()} <= {
        "uint64",
        "uint32",
        "float16",
        "float32",
    }
    assert "These are on test rows" in (folder / CARD).read_text("utf-8")


@pytest.mark.filterwarnings("ignore:label is learned anew")
def test_a_few_labels_adapt_it_whatever_their_names(model):
    rude, kind = zip(*PAIRS.values(), strict=True)
    for names in (["HOF", "NOT"], [1, 0]):
        adapted = khichdi.Classifier(start_from="ready:abuse").fit(rude + kind, np.repeat(names, len(PAIRS)))
        assert adapted.predict(["ಲೇ ಬೇವರ್ಸಿ", "ശുഭദിനം നേരുന്നു"]).tolist() == names


@pytest.mark.parametrize(("source", "floor"), [(HASOC, 0.79), (MACD, 0.75)])
def test_its_scores_on_sets_that_it_never_saw(model, real_data, source, floor):
    assert Answers.of(model.model_, comments_of(source, "test", real_data)).f1 >= floor


def test_a_few_real_labels_beat_both_it_and_the_labels_alone(model, real_data, monkeypatch):
    monkeypatch.setattr("recipes.ready_models.abuse.scores.DRAWS", 2)
    for _, *scores in Scoring(model.model_, "dev", real_data, 0).few_labels():
        ready, alone, adapted = (float(each.split()[0]) for each in scores)
        assert adapted > max(ready, alone)
