import numpy as np
import pytest

import khichdi
from khichdi.vectors.corpus import Corpus


def test_counts_fall_with_distance_and_stop_at_a_sentences_end():
    counts = Corpus.build([["a", "b", "c"], ["d"]], 1).cooccurrences(window=5).toarray()
    assert counts.tolist() == [[0, 1, 0.5, 0], [1, 0, 1, 0], [0.5, 1, 0, 0], [0, 0, 0, 0]]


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
