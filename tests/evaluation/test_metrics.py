import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from khichdi.evaluation.metrics import Confusion, Reliability


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_scores_equal_scikit_learns(pairs):
    true, predicted = zip(*pairs, strict=True)
    confusion = Confusion.of(true, predicted, 4)
    assert confusion.accuracy == pytest.approx(metrics.accuracy_score(true, predicted))
    assert confusion.macro_f1 == pytest.approx(metrics.f1_score(true, predicted, average="macro"))
    assert confusion.predicts_one_class == (len(set(predicted)) == 1)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30),
    st.sampled_from(["macro", "weighted"]),
)
def test_means_equal_scikit_learns(pairs, average):
    true, predicted = zip(*pairs, strict=True)
    means = Confusion.of(true, predicted, 4).means()
    expected = metrics.precision_recall_fscore_support(true, predicted, average=average, zero_division=0)[:3]
    assert [means[f"{average}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected)


def test_the_interval_of_accuracy_is_the_binomial_one():
    low, high = Confusion(np.array([[400, 100], [100, 400]])).intervals()["accuracy"]
    margin = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert (low, high) == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.004)


def test_the_calibration_error_weighs_bins_by_their_rows():
    reliability = Reliability.of(np.array([1.0, 1.0, 1.0, 0.55]), np.array([True, True, False, True]))
    assert reliability.error == pytest.approx(0.75 * (1 / 3) + 0.25 * 0.45)
