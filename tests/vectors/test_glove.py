import numpy as np
import pytest

import khichdi


def test_glove_puts_a_topics_words_together_and_repeats():
    random = np.random.default_rng(0)
    sentences = [[f"{topic}{n}" for n in random.integers(8, size=6)] for topic in "abc" * 100]
    vectors, again = (khichdi.GloVe(dim=16, threads=1).fit(sentences).vectors for _ in range(2))
    assert all(other[0] == word[0] for word in vectors for other, _ in vectors.nearest(word, 3))
    assert vectors == again


def test_glove_takes_lone_words_and_names_a_bad_setting():
    assert list(khichdi.GloVe(dim=4).fit([["a"], ["b"]]).vectors) == ["a", "b"]
    with pytest.raises(khichdi.InputError, match="dim"):
        khichdi.GloVe(dim=0).fit([["a"]])
