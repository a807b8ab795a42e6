import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from khichdi.evaluation.metrics import Confusion


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_scores_equal_scikit_learns(pairs):
    true, predicted = zip(*pairs, strict=True)
    confusion = Confusion.of(true, predicted, 4)
    assert confusion.accuracy == pytest.approx(metrics.accuracy_score(true, predicted))
    assert confusion.macro_f1 == pytest.approx(metrics.f1_score(true, predicted, average="macro"))
    assert confusion.predicts_one_class == (len(set(predicted)) == 1)
