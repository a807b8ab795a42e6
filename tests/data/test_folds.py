import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi import Classifier, InputError
from khichdi.data.arrays import examples_of
from khichdi.data.folds import assign_folds
from khichdi.fit.data import TrainingData
from khichdi.settings import Settings


def folds_of(texts, labels, groups, count=5):
    return assign_folds(texts, np.array(labels)[:, None], Settings(), count, groups)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from("abcdefgh"), st.integers(0, 2)), min_size=1, max_size=40), st.integers(2, 6))
def test_a_group_has_one_fold_and_no_fold_is_empty(rows, count):
    groups, labels = zip(*rows, strict=True)
    folds = folds_of([chr(0x4E00 + at) for at in range(len(rows))], labels, groups, count)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) == set(range(folds.max() + 1))


def test_groups_of_uneven_size_still_give_even_folds(comments):
    random = np.random.default_rng(0)
    texts, labels = [text for text, *_ in comments], [mood == "bad" for _, mood, _ in comments]
    folds = folds_of(texts, labels, list(map(str, random.geometric(0.05, len(texts)))))
    assert np.ptp(np.bincount(folds)) <= 4
    assert np.ptp(np.bincount(folds, labels)) <= 4


def test_copies_join_their_groups_unless_that_chains_them_all(comments):
    texts, groups = [text for text, *_ in comments], [str(at // 4) for at in range(len(comments))]
    copied = folds_of([*texts[:-4], *texts[:4]], [0] * len(texts), groups)
    assert len({*copied[:4], *copied[-4:]}) == 1
    chained = folds_of(["nice" if at % 4 == 0 else text for at, text in enumerate(texts)], [0] * len(texts), groups)
    assert np.bincount(chained).tolist() == [48] * 5


def test_a_rare_class_takes_its_whole_group_out_of_the_held_out_rows(comments):
    texts, moods, _ = map(list, zip(*comments, strict=True))
    for group in range(12):
        labels = [*moods[: 20 * group], "rare", *moods[20 * group + 1 :]]
        rows = examples_of(texts, labels, groups=np.arange(len(texts)) // 20)
        data = TrainingData(rows).checked(Settings(backbone="compact"))
        assert set(data.examples.groups).isdisjoint(data.dev.groups)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_groups_take_an_authors_signature_out_of_the_held_out_score(comments):
    authors = np.arange(len(comments)) // 6
    texts = [f"{text} {chr(0x4E00 + author) * 2}" for (text, *_), author in zip(comments, authors, strict=True)]
    labels = np.random.default_rng(0).integers(2, size=40)[authors]
    assert Classifier("fast").fit(texts, labels).held_out_score_ > 0.9
    assert Classifier("fast").fit(texts, labels, groups=authors).held_out_score_ < 0.7
    with pytest.raises(InputError, match="every row is in the group '7'"):
        Classifier("fast").fit(texts, labels, groups=[7] * len(texts))
    with pytest.raises(InputError, match="240 texts and 2 groups"):
        Classifier("fast").fit(texts, labels, groups=[1, 2])


@given(st.lists(st.integers(0, 2), min_size=1, max_size=40), st.integers(0, 9))
def test_folds_spread_each_class_and_keep_copies_together(labels, seed):
    texts = [f"text {row}" for row in range(len(labels))]
    folds = assign_folds(
        texts + [f"{text.upper()}!" for text in texts], np.array(labels * 2)[:, None], Settings(seed=seed)
    )
    assert folds[: len(labels)].tolist() == folds[len(labels) :].tolist()
    for label in set(labels):
        assert np.ptp(np.bincount(folds[: len(labels)][np.array(labels) == label], minlength=5)) <= 1
