from khichdi.text.cleaners import Cleaner
from khichdi.text.subwords import character_grams, shared_grams

TEXT = "@राम यह FILM बुरी है! #बकवास 2 ४२ 1,000 https://example.org/x"


def clean(language, style, texts):
    return Cleaner(style, frozenset({"hi": ["यह", "है"], "bn": ["হ\u09af\u09bc"]}[language]))(texts, text_rules=1)


def test_the_baseline_keeps_hashtags_numbers_and_links():
    words = ["film", "बुरी", "बकवास", "2", "42", "1,000", "https://example.org/x"]
    assert clean("hi", "baseline", [TEXT]) == [words]


def test_the_enhanced_cleaner_drops_links_and_counts_digits():
    words = ["film", "बुरी", "बकवास", "2", "<2-digit>", "<4-digit>"]
    assert clean("hi", "enhanced", [TEXT]) == [words]


def test_a_stop_word_is_dropped_in_either_spelling():
    assert clean("bn", "enhanced", ["হ\u09df হ\u09af\u09bc বোকা", ""]) == [["বোকা"], []]


def test_grams_mark_the_ends_of_a_word():
    assert character_grams("ab", [2, 4]) == [" a", "ab", "b ", " ab "]
    assert shared_grams(["ab", "ac", "d"], [2]) == [" a"]
