import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi import sound_key, tokenize
from khichdi.text.rewriting import rewriter, rewritten
from khichdi.text.scripts import is_outside, main_scripts
from khichdi.text.sounds import keys_of, skeletons_of
from khichdi.text.words import Words


@pytest.mark.parametrize(
    "spellings",
    [
        "bakwaas bakvas BAKWAS bkwas बकवास ਬਕਵਾਸ બકવાસ بکواس بكواس",
        "गुण्डा गुंडा gunda goonda গুন্ডা ਗੁੰਡਾ ગુંડા ଗୁଣ୍ଡା குண்டா గుండా ಗುಂಡಾ ഗുണ്ട",
        "ग\u093cद्दार गद्दार gaddar ghaddaar غدار",
        "ਗ\u0a02ਦਾ ਗ\u0a70ਦਾ ganda गंदा गन्दा گندا",
        "harami haraami haramee हरामी হারামি حرامی",
        "नहीं nahi nahin nhi نہیں",
        "தமிழ் tamil thamizh തമിഴ്",
        "படம் padam patam പടം",
        "சூப்பர் super sooper",
        "ಚೆನ್ನಾಗಿದೆ chennagide chennaagidhe",
        "బాగుంది bagundi baagundhi",
        "എന്റെ ente",
        "അവൾ aval அவள்",
        "হঠাৎ hathat",
        "বাংলা bangla",
        "ज़िंदगी zindagi jindagee",
    ],
)
def test_spellings_of_one_word_share_a_key(spellings):
    assert len(set(map(sound_key, spellings.split()))) == 1


@pytest.mark.parametrize("words", ["कुल कल", "kutta kut kitta", "pal pala", "mera tera", "100 10"])
def test_different_sounds_keep_different_keys(words):
    assert len(set(map(sound_key, words.split()))) == len(words.split())


@pytest.mark.parametrize("spellings", ["کتا kutta कुत्ता", "কথা kotha katha"])
def test_the_skeleton_joins_spellings_whose_vowels_differ(spellings):
    assert len(set(skeletons_of(keys_of(Words.of(spellings.split()))).strings())) == 1


def test_what_has_no_sound_is_its_own_key():
    assert [sound_key(each) for each in ("", "😂", "нет", "42", "Saale, कुत्ते!")] == ["", "😂", "нет", "42", "sle kute"]


@given(st.text(st.characters(exclude_categories=()) | st.characters(min_codepoint=0x600, max_codepoint=0xD7F)))
def test_any_text_has_a_key(text):
    assert sound_key(text).count(" ") == max(len(tokenize(text)) - 1, 0)


def test_no_letter_leaves_a_trace_of_the_rules():
    words = [f"{chr(code)}{chr(code)}a{chr(code)}" for code in [*range(0x600, 0x700), *range(0x900, 0xD80)]]
    assert re.fullmatch("[a-z]+", "".join(keys_of(Words.of(words)).strings()))


@given(
    st.dictionaries(st.text("abc", min_size=1, max_size=3), st.text("abc", max_size=1), max_size=6),
    st.lists(st.text("abc", max_size=10), max_size=5),
)
def test_the_transducer_takes_the_longest_match(rules, words):
    pattern = "|".join(sorted(rules, key=len, reverse=True)) or "never"
    found = rewritten(Words.of(words), rewriter({}, [" ".join(map(">".join, rules.items()))]))
    assert found.strings() == [re.sub(pattern, lambda match: rules[match[0]], word) for word in words]


def test_names_links_and_hashtags_do_not_make_a_text_latin():
    texts = [
        "@somebody_else बहुत बुरा #SomeLongHashtag https://example.org/a/long/path",
        "bura hai",
        "𝐛𝐮𝐫𝐚",
        "😂",
        "",
        "нет",
    ]
    assert is_outside(texts, ["Devanagari"]).tolist() == [False, True, True, False, False, False]
    assert is_outside(texts, ["Latin"]).tolist() == [True, False, False, False, False, False]


def test_the_keys_of_a_large_file_ask_for_no_more_room_than_a_machine_has():
    """Each word once reserved the room of the longest, which for two million rows was 25 GB."""
    count = 200_000
    words = Words(np.tile(Words.of(["ab"]).characters, count), 3 * np.arange(count))
    keys_of(words.some(slice(1)))
    tracemalloc.start()
    keys = keys_of(words)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert keys.strings() == ["ap"] * count
    assert peak < 200 * count


@given(st.lists(st.text("कखা்بa Z#,😂𝐢", max_size=12), max_size=6))
def test_a_texts_script_does_not_depend_on_the_texts_before(texts):
    assert main_scripts(texts).tolist() == [main_scripts([text])[0] for text in texts]
