import numpy as np
import pytest

from khichdi.evaluation.paired import paired_difference, resampled_scores

TRUTH = np.arange(400) % 2


def scores(wrong):
    return resampled_scores(TRUTH, np.where(np.arange(400) < wrong, 1 - TRUTH, TRUTH), "accuracy")


def test_pairing_shows_a_small_gain_that_rests_on_the_same_rows():
    gain = paired_difference([(scores(190) - scores(200))[None]])
    assert gain.mean == pytest.approx(0.025)
    assert gain.low == pytest.approx(0.010, abs=0.003)
    assert gain.high == pytest.approx(0.040, abs=0.003)


def test_seeds_that_disagree_widen_the_interval():
    gain = paired_difference([np.array([scores(wrong) - scores(200) for wrong in (150, 230, 190)])])
    assert gain.low < 0 < gain.mean == pytest.approx(0.025)
