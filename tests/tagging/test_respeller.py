import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import khichdi
from khichdi.storage.folder import read_folder, write_folder
from khichdi.storage.restoring import UnknownPartError, restored
from khichdi.tagging.respelling.respeller import READY_SPELLER, Respeller, plain_letters, ready_respeller

PARTS = [
    "nafrat",
    "Tujhe",
    "nhi",
    "h",
    "romba",
    "bhalo",
    "stop",
    "qxz",
    "@a",
    "#",
    "*",
    " ",
    " ",
    "\n",
    "é",
    "क",
    "😀",
    "7",
]
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=12).map("".join)
QUICK = settings(max_examples=40, deadline=None, derandomize=True)


@pytest.mark.parametrize(
    ("text", "respelled"),
    [
        ("itni nafrat kyun, @rahul? Please stop", "इतनी नफरत क्यों, @rahul? Please stop"),
        ("main ghar me hu to kya kr rha h", "मैं घर में हूँ तो क्या कर रहा है"),
        ("ami tomake bhalobashi", "আমি তোমাকে ভালোবাসি"),
        ("romba nalla irukku", "ரொம்ப நல்லா இருக்கு"),
        ("KYA KAR RAHE HO", "क्या कर रहे हो"),
        ("nahiiii yaaaar", "नहीं यार"),
    ],
)
def test_romanised_words_get_their_script(text, respelled):
    assert khichdi.respell(text) == respelled


@pytest.mark.parametrize("text", ["", " \n", "give it to me", "यह ठीक है", "یہ ٹھیک ہے", "😀 100%"])
def test_a_text_with_no_romanised_word_stays(text):
    assert khichdi.respell(text) == text


@pytest.mark.parametrize(
    "part",
    ["@nafrat", "#nafrat", "tera_baap", "https://example.org/kya", "kya@example.org", "ch*tiya", "BJP", "ka" * 40],
)
def test_what_is_no_plain_word_stays(part):
    assert khichdi.respell(f"ye kya {part} nahi hai") == f"ये क्या {part} नहीं है"


@pytest.mark.parametrize(("language", "respelled"), [("hi", "नहीं"), ("Urdu", "नहीं"), ("marathi", "नाही")])
def test_a_given_language_is_followed(language, respelled):
    assert khichdi.respell(["nahi"], language) == [respelled]


@pytest.mark.parametrize("language", ["en", "odia", ""])
def test_another_language_is_refused(language):
    with pytest.raises(khichdi.InputError, match="choose from hi, bn"):
        khichdi.respell("nahi", language)


def test_stretched_letters_are_cut_short():
    assert [plain_letters(word) for word in ["Yaaaar", "bhaiiii", "kutta"]] == ["yaar", "bhai", "kutta"]


@QUICK
@given(st.lists(TEXTS, max_size=4))
def test_a_text_does_not_depend_on_its_neighbours(texts):
    assert khichdi.respell(texts) == [khichdi.respell(text) for text in texts]


@QUICK
@given(TEXTS)
def test_only_latin_letters_change(text):
    letters = re.compile("[A-Za-z\u0900-\u0d7f]+")
    assert letters.sub("a", khichdi.respell(text)) == letters.sub("a", text)


@QUICK
@given(st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=30), st.sampled_from(["hi", "ta"]))
def test_any_letters_are_spelled_within_the_script(letters, language):
    speller = ready_respeller().speller
    [word] = speller.spell([letters], language)
    assert all(0 < ord(character) - speller.blocks[language] < 128 for character in word)


def test_a_saved_copy_gives_the_same_answers(tmp_path):
    texts = ["kitni ghinauni harkatein hain", "enna kodumai saravanan"]
    write_folder(tmp_path, *ready_respeller().stored())
    assert read_folder(tmp_path, {Respeller.KIND: Respeller.restore}).respell(texts) == khichdi.respell(texts)


def test_a_newer_speller_is_refused():
    description, arrays = ready_respeller().stored()
    description["speller"]["speller_version"] += 1
    with pytest.raises(UnknownPartError, match="version of the speller"):
        restored(Respeller.restore, description, arrays)


def test_the_speller_is_small():
    assert sum(path.stat().st_size for path in READY_SPELLER.iterdir()) < 3_500_000
