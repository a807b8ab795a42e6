import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi.text.storable import storable_words

rows = st.lists(st.lists(st.sampled_from(["a", "b", "c", "d", "बुरा", "!", "42"]), max_size=5), max_size=30)


def test_a_word_needs_five_rows():
    four = [["mast", "film", other] for other in "abcd"]
    assert storable_words(four) == []
    assert storable_words([*four, ["film"]]) == ["film"]


def test_repeats_and_copies_do_not_make_five():
    assert storable_words([["asha"] * 5]) == []
    assert storable_words([["call", "asha", ending] for ending in ["!", "?", "😂", "1", "2", "call"]]) == []


@pytest.mark.parametrize("number", ["9876543210", "९८७६५४३२१०", "98765", "987-654-321", "asha1985"])
def test_a_long_number_is_never_storable(number):
    assert storable_words([[number, "b4", other] for other in "abcdef"]) == ["b4"]


def test_the_most_frequent_come_first_and_ties_spell_no_sentence():
    five = [["tu", "bura", "hai", other] for other in "abcde"]
    assert storable_words([*five, ["tu"]]) == ["tu", "bura", "hai"]


@given(rows)
def test_copies_change_nothing_whatever_the_order_of_their_words(rows):
    assert storable_words(rows + [row[::-1] for row in rows] * 4) == storable_words(rows)
