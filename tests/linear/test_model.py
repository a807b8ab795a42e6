import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi.compat.text_rules import FIRST_TEXT_RULES
from khichdi.data.arrays import examples_of
from khichdi.linear.features import PAIR, View, terms_of
from khichdi.linear.grams import KnownGrams, grams_of
from khichdi.linear.index import ABSENT, Index, numbered
from khichdi.linear.matrix import FeatureMatrix
from khichdi.linear.training import train_ngrams
from khichdi.settings import Settings
from khichdi.text.scanner import scan
from khichdi.text.words import Words

WORDS = st.lists(st.sampled_from(["a", "ab", "ba", "abab", "बुरा", "😂", "7"]), max_size=8)


def same_pattern(keys, things):
    """Whether keys are equal exactly where the things are."""
    pairs = set(zip(keys.tolist(), things, strict=True))
    return len(pairs) == len(set(things)) == len(set(keys.tolist()))


@given(st.lists(WORDS, max_size=4), st.integers(1, 5))
def test_the_hashes_stand_for_words_pairs_and_grams(sentences, longest):
    found = scan(list(map(" ".join, sentences)), FIRST_TEXT_RULES)
    terms, expected = terms_of(found.words, found.offsets), []
    for words in sentences:
        in_order = [
            each for before, word in zip([None, *words], [*words, None], strict=True) for each in (word, (before, word))
        ]
        expected += dict.fromkeys(filter(None, in_order))
    assert same_pattern(terms.keys, expected)
    marked = [f" {term} " for term in expected if isinstance(term, str)]
    grams = [
        word[at:end]
        for word in marked
        for at in range(len(word))
        for end in range(at + 1, min(at + longest, len(word)) + 1)
    ]
    words = Words(found.characters, terms.starts[terms.starts != PAIR])
    assert same_pattern(grams_of(words, View(longest, FIRST_TEXT_RULES)).keys, [gram for gram in grams if gram != " "])


def test_the_index_finds_its_keys_and_no_others():
    keys = np.random.default_rng(0).integers(2**64, size=20_000, dtype=np.uint64)
    assert Index(keys[:10_000]).find(keys).tolist() == [*range(10_000), *[ABSENT] * 10_000]
    assert Index(keys[:0]).find(keys[:1]).tolist() == [ABSENT]


def test_keys_are_numbered_as_they_first_appear():
    random = np.random.default_rng(0)
    keys = random.choice(random.integers(2**64, size=100_000, dtype=np.uint64), 300_000)
    numbers, firsts = numbered(keys)
    assert keys[firsts].tolist() == list(dict.fromkeys(keys.tolist()))
    assert np.array_equal(keys[firsts][numbers], keys)


@pytest.mark.parametrize("by_sound", [False, True])
@pytest.mark.parametrize("most_features", [10**6, 150])
def test_prediction_reads_a_text_as_training_did(comments, most_features, by_sound):
    texts = [row[0] for row in comments] + ["", "again again !"]
    matrix = FeatureMatrix(texts, Settings(longest_gram=4, most_features=most_features), classes=3, by_sound=by_sound)
    weights = np.random.default_rng(0).normal(size=(matrix.values.shape[1], 3)).astype(np.float32)
    scores = matrix.model(weights, np.ones(3)).scores(texts)
    np.testing.assert_allclose(scores, matrix.values @ weights + 1, atol=5e-3)


@pytest.mark.parametrize("longest", [3, 5, 7])
def test_a_new_word_scores_as_the_sum_of_its_grams(comments, longest):
    def each_gram(firsts, view, index):
        keys, _, offsets = grams_of(firsts, view)
        return KnownGrams(rows := index.find(keys), (rows == ABSENT).view(np.uint8), offsets)

    matrix = FeatureMatrix([row[0] for row in comments], Settings(longest_gram=longest), classes=1)
    weights = np.random.default_rng(0).normal(size=(matrix.values.shape[1], 1)).astype(np.float32)
    scorer, new = matrix.model(weights, np.zeros(1)), ["bakwaaser mastt", "", "zzq बुराई x", "idiotic", "bakwas" * 9]
    matrix._prefixes = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("khichdi.linear.model.known_grams", each_gram)
        one_by_one = matrix.model(weights, np.zeros(1)).scores(new)
    np.testing.assert_allclose(scorer.scores(new), one_by_one, atol=5e-3)


def test_held_out_scores_know_nothing_of_their_own_labels(comments):
    texts, moods, _ = zip(*comments, strict=True)
    folds = np.arange(len(texts)) % 5

    def held_out(labels):
        return train_ngrams(examples_of(texts, labels), folds, Settings())[1]

    honest, spoiled = held_out(moods), held_out(np.where(folds == 0, "bad", moods))
    assert np.array_equal(honest[folds == 0], spoiled[folds == 0])
    assert not np.allclose(honest[folds == 1], spoiled[folds == 1])
