import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import khichdi
from khichdi import Classifier, Tagger, tokenize
from khichdi.serving.schemas import Extras
from khichdi.serving.service import Service
from khichdi.text.garbled_runs import GUESSED
from khichdi.text.mojibake import as_written, repaired, repaired_all, unrepaired, written_span
from khichdi.text.words import Batch

TEXTS = ["तू कुत्ता है", "ठीक है 😠", "তুই খুব খারাপ", "நீ ஒரு முட்டாள்", "ਤੂੰ ਗੰਦਾ ਹੈ", "تم بہت برے ہو", "don’t 😂", "café olé"]
HONEST = [
    *["l'été\xa0» à\xa0«\xa0Noël\xa0» déjà vu", "«été\xa0»", "Größe ÜÖ", "„Spaß“", "Voilà®…", "à°C", "CHÂTEAU", "SÛR"],
    *["“IRMÃ” AMANHÃ’s", "a letra “Ã”", "NÃO É…", "ĐÃ…xong", "Ïðà", "½ × ¾ ± 5°", "ghátíyà", "Ölçü ‡§", "é…”"],
]


def as_cp1252(text):
    """As browsers read it, with a control character for each of the five bytes that it lacks."""
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode())


def as_latin_1(text):
    return text.encode().decode("latin-1")


HARMS = [as_cp1252, as_latin_1, lambda text: as_cp1252(as_cp1252(text)), lambda text: as_cp1252(as_latin_1(text))]


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("around", ["{}", "ok {}!", "«été\xa0» बुरा {} Größe"])
def test_mojibake_is_repaired_in_whole_or_in_part(harm, around):
    assert [repaired(around.format(harm(text))) for text in TEXTS] == [around.format(text) for text in TEXTS]


@pytest.mark.parametrize("text", HONEST)
def test_honest_text_is_never_changed(text):
    assert repaired(text) is text


@pytest.mark.parametrize("errors", ["ignore", "replace"])
@pytest.mark.parametrize("text", ["तू कुत्ता है", "तुम क्या हो", "அவன் கெட்டவன்", "تم بہت برے ہو", "“mast” hai"])
def test_a_byte_that_cp1252_lacks_is_put_back(text, errors):
    assert repaired(text.encode().decode("cp1252", errors)).replace(GUESSED, "") == text


@pytest.mark.parametrize("harm", HARMS)
def test_a_byte_that_was_taken_for_a_space_is_put_back(harm):
    assert repaired(harm("ठीक है").replace("\xa0", " ")) == "ठीक है"


@given(st.lists(st.sampled_from([*map(as_cp1252, TEXTS), *HONEST, *"àÃÂâðŸ¤¥€\x8d\xa0 ?\ufffd\ud83dÛ‡§"])).map("".join))
def test_the_parts_of_any_text_add_up_to_what_was_written(text):
    mended = repaired(text)
    assert list(repaired_all(Batch(["ok", text]))) == ["ok", mended]
    assert as_written(pickle.loads(pickle.dumps(mended))) == text
    assert text.endswith(written_span(mended, 0, len(mended))[0])
    assert all(0 <= token.start < token.end <= len(text) for token in tokenize(text))


def test_tokens_index_the_written_text():
    text = as_cp1252(as_cp1252("ok तू बुरा"))
    assert [(token, text[token.start : token.end]) for token in tokenize(text)] == [
        (word, as_cp1252(as_cp1252(word))) for word in ["ok", "तू", "बुरा"]
    ]


@pytest.fixture(scope="module")
def model(comments):
    texts, moods, _ = zip(*comments, strict=True)
    return Classifier("fast", anywhere="bad").fit(texts, moods)


def test_training_repairs_and_counts_the_rows(model, comments):
    texts, moods, _ = zip(*comments, strict=True)
    garbled = sum(not text.isascii() for text in texts)
    with pytest.warns(UserWarning, match=f"Repaired mojibake.* in {garbled} of {len(texts)} rows"):
        other = Classifier("fast", anywhere="bad").fit(list(map(as_cp1252, texts)), moods)
    np.testing.assert_array_equal(other.predict_proba(texts), model.predict_proba(texts))


@pytest.mark.parametrize("name", ["trained", "ready:abuse"])
def test_any_model_reads_garbled_text_as_plain(model, name):
    model = model if name == "trained" else khichdi.load(name)
    plain = ["तू कमीना है", "अच्छा " * 9 + "बुरा"]
    garbled = list(map(as_cp1252, plain))
    np.testing.assert_array_equal(model.predict_proba(garbled), model.predict_proba(plain))
    assert model.review(garbled) == model.review(plain)
    service = Service(model.model_, None)
    assert service.results(garbled, Extras()) == service.results(plain, Extras())


def test_rules_match_and_reasons_index_the_written_text(model):
    ruled = Classifier.of(model.model_).flag("कमीना", "bad").ignore("तू")
    plain = ["तू mast कमीना", "तू बहुत बुरा"]
    garbled = list(map(as_cp1252, plain))
    for text, reasons, expected in zip(garbled, ruled.explain(garbled), ruled.explain(plain), strict=True):
        assert [(text[reason.start : reason.end], reason.word, reason.rule) for reason in reasons] == [
            (as_cp1252(reason.word), as_cp1252(reason.word), reason.rule) for reason in expected
        ]
        assert len(reasons) > 1


def test_a_tagger_reads_garbled_text_as_plain():
    tagger, plain = Tagger.from_pretrained("ready:languages"), "तू बुरा movie"
    garbled = as_cp1252(plain)
    words, expected = tagger.tag([garbled, plain])
    assert [(garbled[word.start : word.end], word.tag) for word in words] == [
        (as_cp1252(word.word), word.tag) for word in expected
    ]
    assert tagger.predict([garbled.split(" ")]) == tagger.predict([plain.split()])
    assert tagger.main_language([garbled]) == tagger.main_language([plain])


def test_what_is_not_repaired_in_full_is_marked(model):
    text = "mast अच्छा"
    harmed = [text.encode().decode("cp1252", "ignore"), repr(text.encode()), unrepaired(as_cp1252(text))]
    assert model.review([as_cp1252(text), *harmed]) == [None, "unknown", "unknown", "unknown"]
