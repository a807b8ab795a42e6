import numpy as np
import pytest
from scipy.sparse import csr_array

import khichdi
from khichdi.embeddings.alignment import centred, self_learn
from khichdi.embeddings.corpus import Corpus
from khichdi.embeddings.counting import by_stem, cooccurrences, ppmi_vectors, with_kin


def test_counts_fall_with_distance_and_stop_at_a_sentences_end():
    counts = cooccurrences(Corpus.build([["a", "b", "c"], ["d"]], 1), window=5).toarray()
    assert counts.tolist() == [[0, 1, 0.5, 0], [1, 0, 1, 0], [0.5, 1, 0, 0], [0, 0, 0, 0]]


def test_contexts_of_one_stem_count_as_one():
    counts = csr_array([[1.0, 2, 4], [0, 8, 16]])
    assert by_stem(counts, ["walks", "go", "walked"], 4).toarray().tolist() == [[2, 5], [8, 16]]


def test_shared_contexts_bring_words_together_unless_they_are_rare():
    vectors = ppmi_vectors(csr_array([[20.0, 0, 0], [20, 0, 7], [0, 20, 7]]), dim=3)
    lengths = np.linalg.norm(vectors, axis=1)
    assert vectors[1] @ vectors.T / lengths[1] / lengths == pytest.approx([1, 1, 0], abs=1e-3)


def test_a_word_borrows_only_from_words_spelled_like_it():
    vectors = with_kin(np.eye(3, dtype=np.float32), ["মানুষ", "মানুষের", "জল"])
    assert (vectors > 0).tolist() == [[True, True, False], [True, True, False], [False, False, True]]
    assert vectors.diagonal().tolist() == [1, 1, 1]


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


def test_a_rotation_is_found_from_a_few_true_pairs():
    random = np.random.default_rng(0)
    vectors, rotation = centred(random.normal(size=(200, 12))), np.linalg.qr(random.normal(size=(12, 12)))[0]
    start = np.diag(np.arange(200) < 30).astype(float)
    assert (self_learn(vectors, vectors @ rotation, start, lambda near: near).argmax(1) == np.arange(200)).all()
