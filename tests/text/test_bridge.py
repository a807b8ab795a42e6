import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi.text.bridge import main_script, script_of, sound_of, to_devanagari, to_script
from khichdi.text.spelling import spelling_similarities

indic = st.text(st.characters(min_codepoint=0x900, max_codepoint=0xD7F, categories=["Lo", "Mn", "Mc"]), max_size=8)
LOTUS = ["कमला", "কমলা", "ਕਮਲਾ", "કમલા", "କମଲା", "கமலா", "కమలా", "ಕಮಲಾ", "കമലാ"]


@pytest.mark.parametrize("word", LOTUS)
def test_every_script_reaches_every_other(word):
    assert [to_script(word, script_of(other)) for other in LOTUS] == LOTUS
    assert main_script(["ok", "ok", "ok", word, word, "क"]) == script_of(word)


@pytest.mark.parametrize(
    ("word", "bridged"),
    [("হঠাৎ", "हठात्"), ("ৰাম", "राम"), ("ਪੰਜਾਬ", "पंजाब"), ("അവൻ", "अवन्"), ("ଜୟ", "जय"), ("ক\u09c7\u09beন", "कोन")],
)
def test_letters_with_no_twin(word, bridged):
    assert to_devanagari(word) == bridged


@pytest.mark.parametrize(
    ("word", "written"),
    [("भारत", "பாரத"), ("कंप", "கம்ப"), ("लड़का", "ലഡകാ"), ("ਸ਼ਾਮ", "शाम"), ("ಬೆಂಗಳೂರು", "बेंगळूरु"), ("சைதான்", "चैतान्")],
)
def test_a_script_gets_only_letters_that_it_uses(word, written):
    assert to_script(word, script_of(written)) == written


@pytest.mark.parametrize(
    "words", [("पुलिस", "পুলিশ", "ਪੁਲੀਸ"), ("हिंदू", "হিন্দু"), ("विचार", "বিচার"), ("कुत्ता", "ਕੁੱਤਾ"), ("ज़मीन", "জমিন")]
)
def test_regular_sound_changes_vanish(words):
    assert len(set(map(sound_of, words))) == 1


@given(st.text(st.characters(max_codepoint=0x7F) | st.sampled_from("😂کتا")))
def test_other_scripts_stay(text):
    assert sound_of(text) == text


@given(indic, st.sampled_from(LOTUS))
def test_no_unassigned_letter_is_made(word, other):
    assert all(unicodedata.name(letter, "") for letter in to_script(word, script_of(other)))


def test_near_sounds_cost_less_than_far_ones():
    same, near, far, unlike = spelling_similarities(["कमल"], ["কমল", "খমল", "রমল", "সুধীর"])[0]
    assert (same, near, far) == pytest.approx((1, 1 - 0.5 / 3, 1 - 1 / 3))
    assert unlike < 0.2


@given(st.lists(indic, max_size=4), st.lists(indic, max_size=4))
def test_similarity_is_symmetric_and_depends_on_the_pair_alone(words, others):
    together = spelling_similarities(words, others)
    alone = [[spelling_similarities([other], [word])[0, 0] for other in others] for word in words]
    np.testing.assert_allclose(together, np.reshape(alone, together.shape), atol=1e-5)
