import numpy as np
import pytest

from khichdi.linear.features import View
from khichdi.linear.inventory import grams_in, terms_in
from khichdi.text import LATEST_TEXT_RULES


@pytest.mark.parametrize("by_sound", [False, True])
def test_batches_change_nothing(comments, monkeypatch, by_sound):
    texts = ["", "", "", *(row[0] for row in comments), "again again !"]
    view = View(5, LATEST_TEXT_RULES, by_sound)

    def inventory():
        terms = terms_in(texts, view)
        grams = grams_in(terms.words, terms.is_word, view)
        matrices = [matrix.toarray() for matrix in (terms.texts_by_term, grams.terms_by_feature)]
        prefixes = grams.prefixes[grams.depths > 0]
        return [terms.keys, terms.words.strings(), terms.is_word, grams.keys, grams.depths, prefixes, *matrices]

    at_once = inventory()
    monkeypatch.setattr("khichdi.linear.inventory._TEXTS_AT_ONCE", 3)
    monkeypatch.setattr("khichdi.linear.inventory._WORDS_AT_ONCE", 5)
    np.testing.assert_equal(inventory(), at_once)
