import numpy as np
import pytest

from khichdi import InputError, SkipGram
from khichdi.vectors.corpus import Corpus

TOPICS = [[f"{topic}{word}" for word in range(12)] for topic in "abc"]
RANDOM = np.random.default_rng(0)
SENTENCES = [RANDOM.choice(TOPICS[row % 3], 8).tolist() for row in range(900)]


@pytest.mark.parametrize("settings", [{"threads": 1}, {"threads": 2}, {"objective": "softmax", "epochs": 20}], ids=str)
def test_words_of_one_topic_become_neighbours(settings):
    vectors = SkipGram(dim=20, subsample=0, **settings).fit(SENTENCES).vectors
    for topic in TOPICS:
        assert {word for word, _ in vectors.nearest(topic[0], 11)} == set(topic[1:])


@pytest.mark.parametrize("objective", ["negative-sampling", "softmax"])
def test_a_seed_repeats_its_vectors_with_one_thread(objective):
    def fit(seed):
        return SkipGram(dim=10, epochs=2, threads=1, seed=seed, objective=objective).fit(iter(SENTENCES)).vectors

    assert fit(1) == fit(1)
    assert fit(1) != fit(2)


@pytest.mark.parametrize("objective", ["negative-sampling", "softmax"])
def test_empty_and_one_word_sentences_are_harmless(objective):
    vectors = SkipGram(dim=3, objective=objective).fit([[], ["alone"], []]).vectors
    assert vectors["alone"].shape == (3,)
    assert np.isfinite(vectors.matrix).all()


def test_rare_words_are_left_out_and_the_frequent_come_first():
    corpus = Corpus.build([["b", "rare", "a"], [], ["a", "b", "a"]], min_count=2)
    assert corpus.vocabulary == ["a", "b"]
    assert corpus.words.tolist() == [1, 0, 0, 1, 0]
    assert corpus.offsets.tolist() == [0, 2, 2, 5]


def test_subsampling_keeps_what_gensim_keeps():
    gensim = pytest.importorskip("gensim.models")
    sentences = [*SENTENCES, ["the"] * 3000, ["rare"]]
    peer = gensim.Word2Vec(min_count=1)
    peer.build_vocab(sentences)
    corpus = Corpus.build(sentences, 1)
    theirs = [peer.wv.get_vecattr(word, "sample_int") / 2**32 for word in corpus.vocabulary]
    np.testing.assert_allclose(corpus.keep_chances(SkipGram().subsample), theirs, atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "sentences", "cause"),
    [
        ({}, ["not cut into words"], "list of words"),
        ({}, [], "no words"),
        ({"min_count": 2}, [["once"]], "minimum count"),
        ({"window": 2.5}, SENTENCES, "whole number"),
        ({"dim": 0}, SENTENCES, "dim must be"),
        ({"objective": "cbow"}, SENTENCES, "objective must be"),
    ],
)
def test_mistakes_are_named(settings, sentences, cause):
    with pytest.raises(InputError, match=cause):
        SkipGram(**settings).fit(sentences)
