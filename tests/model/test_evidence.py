import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi import Classifier
from khichdi.model.evidence import Evidence
from khichdi.text.damage import Damage, damage_of
from khichdi.text.mojibake import repaired, unrepaired
from khichdi.text.screening import screen

TEXTS = ["तू कमीना है", "তুই খুব খারাপ", "நீ ஒரு முட்டாள்", "നീ ഒരു മണ്ടൻ", "تم بہت برے ہو"]
HARMS = [
    (Damage.MOJIBAKE, lambda text: text.encode().decode("latin-1")),
    (Damage.MOJIBAKE, lambda text: text.encode().decode("cp1252", "replace")),
    (Damage.MOJIBAKE, lambda text: text.encode().decode("cp1252", "ignore")),
    (Damage.ESCAPES, lambda text: repr(text.encode())),
    (Damage.ESCAPES, lambda text: repr(repr(text.encode()))),
    (Damage.ESCAPES, json.dumps),
    (Damage.ESCAPES, quote),
    (Damage.LOST, lambda text: text.encode("ascii", "replace").decode()),
    (Damage.LOST, lambda text: text.encode().decode("ascii", "replace")),
]
MASKED = ["tu h*r*mi hai", "f**k", "F*** you", "ch#tiya", "sh*t!", "चु*या", "f@#k", "**tu h*rami hai**"]
MASKED += ["h∗r∗mi", "h＊rami", "ह×मी", "h$%@mi", "f#@k", "க#$%ன் க#$%ன்"]
HONEST = [
    *["l'été\xa0» à\xa0«\xa0Noël\xa0» déjà vu", "Größe ÜÖ", "😂😂", r"C:\users\xe0\u1234\new", "100% mast", "a=c3 b<d"],
    *["kya????", "sach ??? nahi ???", "wait what is this ?? ??", "mast film \ufffd", "donâ€™t ðŸ˜‚ðŸ˜‚"],
    *["5*3", "a*b", "*bold*", "**very bold**", "*Note*this", "terms*", "i*d*i*o*t", "mast *****", "super**"],
    *["#mast", "#one#two", "mast#Movie", "film#bakwas", "है#Modi", "C# and C#net", "me@example.org"],
    *["5×3", "a×b", "b@$tard", "50%&more", "R&D", "mast @$%"],
    f"mast https://example.org/{quote(TEXTS[0])}#a*bc",
]


@pytest.fixture(scope="module")
def model(comments):
    texts, moods, _ = zip(*comments, strict=True)
    return Classifier("fast").fit([*texts, "xe0 xa4 b e0 a4 à 😂"], [*moods, "good"])


@pytest.mark.parametrize("around", ["{}", "@fan {} https://example.org/a", "mast movie {}"])
@pytest.mark.parametrize(("damage", "harm"), HARMS)
def test_damage_is_marked_and_named(model, damage, harm, around):
    texts = [unrepaired(around.format(harm(text))) for text in TEXTS]
    assert model.review(texts) == ["unknown"] * len(texts)
    assert set(map(damage_of, texts)) == {damage}


@pytest.mark.parametrize(
    "harm", [lambda own: own.decode("mac-roman"), lambda own: own.decode("l1").encode().decode("l1")]
)
def test_rarer_mojibake_is_found_and_repaired(harm):
    text = harm(TEXTS[0].encode())
    assert (screen([text]).suspects, damage_of(text), repaired(text)) == ([0], Damage.MOJIBAKE, TEXTS[0])


@pytest.mark.parametrize("text", MASKED)
def test_a_masked_word_is_marked(model, text):
    assert model.review([f"mast movie {text}"]) == ["unknown"]


@pytest.mark.parametrize("text", HONEST)
def test_honest_text_is_not_damaged(text):
    assert damage_of(text) is None
    assert "â€" in text or repaired(text) == text


def test_a_word_or_two_of_english_do_not_make_a_script_readable(model):
    unread = ["это очень плохое кино mast movie", "@fan 这部电影太差了 movie 😂", "", "zzzqq"]
    assert model.review([*unread, "mast movie khana cricket нет", "😂", "बुरा"]) == ["unknown"] * 4 + [None] * 3


def test_a_disguise_that_the_model_sees_through_is_evidence(model):
    assert model.review(["b4kw4s", "m0vie", "zq4zq"]) == [None, None, "unknown"]


def test_the_note_counts_all_batches_by_cause(model):
    evidence = Evidence(model.model_.ensemble.quickest)
    assert evidence.gaps(["mast movie"]) == {}
    assert evidence.notes(repaired=False) == []
    for texts in (["mast movie"], ["плохое кино", "f**k"], ["очень плохо"]):
        evidence.count(len(texts), evidence.gaps(texts).values())
    assert evidence.notes(repaired=False) == [
        "The answer is a guess for 3 of 4 rows: 2 with a script that the model cannot read (Cyrillic); "
        "1 with a masked word"
    ]


@given(st.lists(st.sampled_from([*MASKED, *HONEST, *(harm("तू") for _, harm in HARMS), " ", "\ud83d"]), max_size=4))
def test_the_screening_misses_no_damage(parts):
    texts = [*parts, "".join(parts)]
    assert {at for at, text in enumerate(texts) if damage_of(text)} <= set(screen(texts).suspects)


@pytest.mark.parametrize("piece", ["\\", "?", "? ", "*", "*a", "a*", "a#", "%", "a", "@", "?? a"])
def test_a_heap_of_one_sign_is_no_trouble(piece):
    assert damage_of(f"{piece * 200_000} *") in (None, Damage.MASK)
