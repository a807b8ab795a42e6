from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_curve

import khichdi
from khichdi.evaluation.metrics import TradeOff
from khichdi.fit.thresholds import Target, choose

ROWS = st.lists(st.tuples(st.integers(0, 10), st.booleans()), min_size=1, max_size=40).filter(
    lambda rows: any(is_member for _, is_member in rows)
)


def columns(rows):
    tenths, is_member = map(np.array, zip(*rows, strict=True))
    return (tenths / 10).astype(np.float32), is_member


@given(ROWS)
def test_the_trade_off_is_scikit_learns(rows):
    probabilities, is_member = columns(rows)
    curve, (precision, recall, _) = (
        TradeOff.of(probabilities, is_member),
        precision_recall_curve(is_member, probabilities),
    )
    np.testing.assert_allclose([curve.precision, curve.recall], [precision[-2::-1], recall[-2::-1]])


@given(ROWS, st.floats(0.01, 1))
def test_a_recall_holds_on_its_own_rows_ties_included(rows, wanted):
    probabilities, is_member = columns(rows)
    choice = choose(probabilities, is_member, Target("recall", wanted, 0))
    assert (probabilities[is_member] >= choice.threshold).mean() == choice.recall >= wanted
    assert (choice.warning is None) == (choice.promised >= wanted)
    assert choice.doubtful == 0


@pytest.mark.parametrize("measure", ["precision", "recall"])
def test_a_promise_holds_on_new_rows(measure):
    random, kept = np.random.default_rng(0), []
    for _ in range(100):
        probabilities = random.random(1000)
        choice = choose(probabilities, random.random(1000) < probabilities, Target(measure, 0.8, 0.1))
        kept.append({"precision": (1 + choice.threshold) / 2, "recall": 1 - choice.threshold**2}[measure] >= 0.8)
        assert choice.doubtful == pytest.approx(0.1)
        assert choice.band[0] < choice.threshold < choice.band[1]
    assert np.mean(kept) >= 0.9


def test_luck_at_one_of_many_thresholds_is_no_promise():
    random, promises = np.random.default_rng(0), 0
    for _ in range(100):
        with suppress(khichdi.InputError):
            promises += not choose(
                random.random(2000), random.random(2000) < 0.795, Target("precision", 0.8, 0)
            ).warning
    assert promises <= 5


def test_a_threshold_that_catches_next_to_nothing_is_refused():
    is_member = np.r_[True, True, np.arange(998) % 2 == 1]
    with pytest.raises(khichdi.InputError, match="catches 5%"):
        choose(np.linspace(1, 0, 1000), is_member, Target("precision", 0.9, 0))


def test_a_precision_out_of_reach_names_the_best():
    with pytest.raises(khichdi.InputError, match=r"the best is 0\.500"):
        choose(np.array([0.9, 0.8]), np.array([False, True]), Target("precision", 0.9, 0))


def test_the_other_classes_share_what_is_under_the_threshold(comments, tmp_path):
    texts, _, topics = zip(*comments, strict=True)
    model = khichdi.Classifier("fast").fit(texts, topics)
    with pytest.warns(UserWarning, match="too few"):
        model.set_threshold(
            ["movie", "movie goal kal", "movie khana yam"], ["film", "sport", "food"], "film", precision=1
        )
    model.save(tmp_path)
    assert khichdi.load(tmp_path).predict(["movie", "movie goal kal", "movie khana yam"]).tolist() == [
        "film",
        "sport",
        "food",
    ]
