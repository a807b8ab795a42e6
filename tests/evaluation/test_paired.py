"""The statistics against scipy, scikit-learn and simulation. KHICHDI_TRIALS=1000 with -s prints the manual's rates."""

import os

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from khichdi.evaluation.metrics import Confusion
from khichdi.evaluation.paired import Paired, paired_difference, resampled_scores

TRIALS = int(os.environ.get("KHICHDI_TRIALS", 20))


def alike(random, rows, shares):
    """Each system is wrong on a quarter of the rows, and they give one answer on half."""
    truth = random.choice(len(shares), rows, p=shares)
    first, second = np.where(
        random.random((2, rows)) < 0.25, (truth + random.integers(1, len(shares), (2, rows))) % len(shares), truth
    )
    return truth, first, np.where(random.random(rows) < 0.5, first, second), len(shares)


def opposite(random, rows):
    """Equal scores from different mistakes, which the permutation test does not assume."""
    truth = random.integers(2, size=rows)
    first, second = (truth ^ (random.random(rows) < np.where(truth == side, 0.35, 0.05)) for side in (0, 1))
    return truth, first, second, 2


def ticked(random, rows):
    truth = random.random((rows, 2)) < [0.4, 0.1]
    return *(each.astype(int) for each in (truth, *(truth ^ (random.random((2, rows, 2)) < 0.1)))), 2


EQUALS = {
    "2 classes, 30 rows": lambda random: alike(random, 30, [0.5, 0.5]),
    "2 classes, 500 rows": lambda random: alike(random, 500, [0.7, 0.3]),
    "3 classes, one of 2%, 300 rows": lambda random: alike(random, 300, [0.8, 0.18, 0.02]),
    "opposite mistakes, 300 rows": lambda random: opposite(random, 300),
    "2 labels a row, 300 rows": lambda random: ticked(random, 300),
}


def test_equal_systems_are_seldom_told_apart():
    random, found = np.random.default_rng(0), []
    for name, draw in EQUALS.items():
        pairs = [Paired(*draw(random)) for _ in range(TRIALS)]
        differences = [each.differences()["macro_f1"] for each in pairs]
        told_apart = np.mean([each.p_values()["macro_f1"] < 0.05 for each in pairs])
        covered = np.mean([low <= 0 <= high for _, low, high in differences])
        print(f"{name}: p < 0.05 in {told_apart:.1%}, the interval holds 0 in {covered:.1%}")
        found.append((told_apart, covered))
    told_apart, covered = np.mean(found, 0)
    assert 0.005 < told_apart < 0.09
    assert 0.89 < covered < 0.995


@pytest.mark.parametrize("rows", [30, 300])
def test_a_slices_interval_holds_its_true_macro_f1(rows):
    random, cells = np.random.default_rng(0), np.array([[560, 140], [90, 210]])
    drawn = (Confusion(random.multinomial(rows, cells.ravel() / 1000).reshape(2, 2)) for _ in range(TRIALS))
    ends = np.array([each.intervals()["macro_f1"] for each in drawn])
    covered = np.mean((ends[:, 0] <= Confusion(cells).macro_f1) & (Confusion(cells).macro_f1 <= ends[:, 1]))
    print(f"{rows} rows: the interval holds macro F1 in {covered:.1%}")
    assert covered > 0.85


def test_the_p_values_are_scipys():
    truth, first, second = np.array([list(map(int, each)) for each in ("000011112222", "010210012202", "000011112120")])

    def gain(one, other):
        return Confusion.of(truth, other, 3).macro_f1 - Confusion.of(truth, one, 3).macro_f1

    exact = stats.permutation_test((first, second), gain, permutation_type="samples", vectorized=False)
    paired = Paired(truth, first, second, 3)
    assert paired.p_values()["macro_f1"] == pytest.approx(exact.pvalue, abs=0.015)
    assert paired.p_values()["accuracy"] == pytest.approx(stats.binomtest(5, 7).pvalue)
    scores = [f1_score(truth, each, average="macro") for each in (first, second)]
    assert paired.differences()["macro_f1"].mean == pytest.approx(scores[1] - scores[0])


def test_a_real_gain_is_found():
    truth, first, *_ = alike(np.random.default_rng(0), 500, [0.7, 0.3])
    paired = Paired(truth, first, np.where(np.arange(500) < 100, truth, first), 2)
    assert paired.p_values()["macro_f1"] < 0.001
    assert paired.differences()["macro_f1"].low > 0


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
