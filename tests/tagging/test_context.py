from itertools import pairwise, product
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi.tagging.context import Context
from khichdi.tagging.languages import main_language
from khichdi.tagging.spellings import SpellingHashes


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.floats(0.001, 0.999), min_size=1, max_size=4), st.floats(0, 0.9))
def test_a_short_comment_gets_the_sum_over_all_its_taggings(english, stickiness):
    likelihoods = np.array([[each, 1 - each] for each in english], np.float32)
    expected = np.zeros(likelihoods.shape)
    for tags in product(range(2), repeat=len(english)):
        chosen = range(len(tags)), tags
        links = prod(1 + stickiness * (1 if one == other else -1) for one, other in pairwise(tags))
        expected[chosen] += likelihoods[chosen].prod() * links
    context = Context(np.ones(1, np.float32), np.full((1, 2), 0.5, np.float32), stickiness)
    found = context.probabilities(likelihoods, np.zeros(len(english), int))
    np.testing.assert_allclose(found, expected / expected.sum(1, keepdims=True), atol=1e-3)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.text(max_size=40), st.lists(st.text(max_size=40), max_size=3))
def test_a_words_hashes_do_not_depend_on_the_words_before_it(word, before):
    alone, last = SpellingHashes.of([word]), SpellingHashes.of([*before, word])
    assert alone.words[0] == last.words[-1]
    assert np.array_equal(alone.grams, last.grams[:, last.starts[-1] :])


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["en"] * 5 + ["hi"], "hi"),
        (["en"] * 6 + ["hi"], "en"),
        (["Eng", "Eng", "O", "O", "O", "Hin"], "Hin"),
        (["ta", "ml", "ml"], "ml"),
        ([0, 1, 0], 0),
        (["O", "univ"], "other"),
    ],
)
def test_the_main_language_is_the_commonest_and_english_counts_for_less(tags, expected):
    assert main_language(tags) == expected
