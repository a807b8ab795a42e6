import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from khichdi.evaluation.alarms import Share


@settings(max_examples=25)
@given(st.integers(0, 50), st.integers(0, 50))
def test_a_shares_interval_is_the_exact_one(hits, rest):
    rows = max(hits + rest, 1)
    assert Share(hits, rows).interval == pytest.approx(tuple(stats.binomtest(hits, rows).proportion_ci()), abs=1e-6)
