import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import khichdi
from khichdi.cli import main
from khichdi.ready import folder_of
from khichdi.serving.schemas import Extras
from khichdi.serving.service import Service
from recipes.ready_models.languages import scores

NAME = "ready:languages"
# Written and labelled by the model that wrote the word lists, so they guard against a break and measure nothing.
MADE_UP = [
    line.split("\t") for line in Path(__file__).with_name("made_up_comments.txt").read_text("utf-8").splitlines()
]
WORDS = st.sampled_from(["hai", "the", "padam", "बहुत", "ভালো", "12", "😀", "@a", "to", "", "!", "a" * 99]) | st.text(
    max_size=6
)
quick = settings(max_examples=60, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def ready():
    return khichdi.load(NAME)


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("yeh movie bahut boring hai", "hi en hi en hi"),
        ("I want to go to the main gate", "en en en en en en en en"),
        ("see you at the main gate", "en en en en en en"),
        ("main to ghar ja raha hu", "hi hi hi hi hi hi"),
        ("nenu office ki veltunna", "te en te te"),
        ("BAHUT 𝐠𝐨𝐨𝐨𝐨𝐝 hai", "hi en hi"),
        ("ভালো படம் బాగుంది ಚೆನ್ನಾಗಿದೆ കൊള്ളാം સરસ ਵਧੀਆ اچھا", "bn ta te kn ml gu pa hi"),
        ("मी घरी जात आहे", "mr mr mr mr"),
        ("trailerல super", "ta en"),
        ("кино ଭଲ 12 10k 😀 @ravi https://a.in/hai, ...", "other other other other other other other"),
    ],
)
def test_words_get_their_languages(ready, text, tags):
    assert [word.tag for word in ready.tag([text])[0]] == tags.split()


def test_made_up_comments_get_their_main_language(ready):
    languages, texts = map(np.array, zip(*MADE_UP, strict=True))
    found = np.array(ready.main_language(texts))
    assert {
        language: (found[languages == language] == language).mean() > 0.85 for language in languages
    } == dict.fromkeys(ready.classes_[:-1], True)


def test_a_comment_with_no_word_of_a_language_is_other(ready):
    assert ready.main_language(["", "😀 12", "кино"]) == ["other"] * 3
    assert ready.main_language([]) == ready.predict([]) == ready.tag([]) == []


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("أريد أن أذهب إلى السوق غدا", "other"),
        ("امروز هوا خیلی خوب است", "other"),
        ("زه سبا ښوونځي ته ځم", "other"),
        ("মই কাইলৈ বজাৰলৈ যাম", "other"),
        ("म भोलि बजार जान्छु", "other"),
        ("je veux aller au marché demain", "other"),
        ("saya ingin pergi ke pasar besok", "other"),
        ("میں کل بازار جانا چاہتا ہوں", "hi"),
        ("ميں كل بازار جا رها هوں اور تم كيا كر رهے هو", "hi"),  # Urdu from an Arabic keyboard
        ("আমি কাল বাজারে যাব", "bn"),
        ("we had déjà vu at the café", "en"),
    ],
)
def test_another_language_in_a_served_script_is_other(ready, text, language):
    assert ready.main_language(["kal milte hain", text, "شکریہ"]) == ["hi", language, "hi"]


@quick
@given(st.lists(st.lists(WORDS, max_size=8), max_size=5))
def test_a_sentence_gets_the_same_probabilities_alone_and_in_any_company(ready, sentences):
    for words, together in zip(sentences, ready.predict_proba(sentences), strict=True):
        assert together.shape == (len(words), 11)
        np.testing.assert_allclose(together.sum(1), 1, atol=1e-5)
        np.testing.assert_allclose(together, ready.predict_proba([words])[0], atol=1e-4)


@quick
@given(st.lists(WORDS, max_size=8).map(" ".join))
def test_words_are_cut_from_the_text_and_one_has_the_main_language(ready, text):
    (words,), (language,) = ready.tag([text]), ready.main_language([text])
    assert all(text[word.start : word.end] == word.word for word in words)
    assert language in ({word.tag for word in words} - {"other"} or {"other"})


def test_a_very_long_comment_is_tagged_like_a_short_one(ready):
    assert ready.predict([["movie", "bahut", "acchi", "hai"] * 20_000]) == [["en", "hi", "hi", "hi"] * 20_000]


def test_the_folder_is_small_has_no_words_and_survives_a_copy(ready, tmp_path):
    files = [path.read_bytes() for path in folder_of(NAME).iterdir() if path.suffix != ".md"]
    assert sum(map(len, files)) < 5e6
    assert not any(word in content for content in files for word in (b"bahut", b"movie", "सरकार".encode()))
    ready.save(tmp_path / "copy")
    texts = [text for _, text in MADE_UP]
    assert khichdi.load(tmp_path / "copy").tag(texts) == ready.tag(texts)


def test_the_commands_take_it(invoke, tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nyeh movie boring hai,a\nnice song,b\n", encoding="utf-8")
    (tmp_path / "b.txt").write_text("yeh\tHI\nmovie\tEN\nhai\tHI\n", encoding="utf-8")

    def printed(*arguments):
        return [json.loads(each) for each in re.split(r"(?<=})\n(?={)", invoke(main, *arguments, "--json")[1])]

    assert [line["language"] for line in printed("lid", "tag", NAME, tmp_path / "a.csv")] == ["hi", "en"]
    assert printed("lid", "evaluate", NAME, tmp_path / "b.txt")[0]["tasks"]["tag"]["accuracy"] == 1
    assert printed("lid", "stats", tmp_path / "a.csv", "--tagger", NAME)[0]["tags"]["en"]["words"] == 4
    assert printed("audit", tmp_path / "a.csv", "--tagger", NAME)[0]["languages"] == {"hi": 1, "en": 1}


def test_it_is_served_alone_or_beside_a_classifier(fixtures):
    alone, beside = Service.of(Path(NAME), "auto"), Service.of(fixtures / "fast-v1", "auto", tagger=NAME)
    assert alone.results(["kya hai"], Extras())[0]["language"] == "hi"
    assert beside.results(["kya hai"], Extras(explain=True))[0]["language"] == "hi"
    with pytest.raises(khichdi.InputError, match="--tagger is for a classifier"):
        Service.of(Path(NAME), "auto", tagger=NAME)


def test_a_classifier_keeps_it_as_its_tagger(ready, comments, tmp_path):
    texts, labels, _ = zip(*comments[:40], strict=True)
    classifier = khichdi.Classifier(backbone="compact", tagger=NAME, epochs=1, device="cpu").fit(texts, labels)
    classifier.save(tmp_path / "model")
    opened = khichdi.load(tmp_path / "model")
    assert opened.tagger.tag(texts) == ready.tag(texts)
    np.testing.assert_allclose(opened.predict_proba(texts), classifier.predict_proba(texts), atol=1e-5)


def test_tagging_imports_no_torch(ready):
    ready.tag(["so that the compiled scanner is cached"])
    code = "import sys, atexit; atexit.register(lambda: print('torch' in sys.modules)); import khichdi.__main__"
    done = subprocess.run(
        [sys.executable, "-c", code, "lid", "tag", NAME, "-"], input=b"kya hai\n", capture_output=True
    )
    line, has_torch = done.stdout.splitlines()
    assert (json.loads(line)["language"], has_torch) == ("hi", b"False")


def test_scores_on_real_dev_rows(ready, real_data):
    found = {
        each.name: scores.comment_scores(ready.model_, each).right for each in scores.comment_sets(real_data, True)
    }
    assert np.mean([found[name] for name in scores.HEADLINE]) > 0.95
    assert min(found.values()) > 0.9
    accuracies = [scores.word_scores(ready.model_, *text).accuracy for _, *text in scores.tagged_sets(real_data, True)]
    assert min(accuracies) > 0.88
