import numpy as np
import pytest

from khichdi.evaluation.metrics import METRIC_TITLES, Confusion
from khichdi.model.calibration import Calibration, softmax
from khichdi.model.decisions import Decision

RANDOM = np.random.default_rng(0)
LOGITS = (RANDOM.normal(size=(6000, 3)) + np.array([2, 0, -1])).astype(np.float32)
TARGETS = (LOGITS + RANDOM.gumbel(size=LOGITS.shape)).argmax(1)


def test_the_true_probabilities_are_recovered_from_distorted_scores_beside_noise():
    scores = np.stack([LOGITS * 7 + np.array([0, 5, 9]), RANDOM.normal(size=LOGITS.shape)], axis=1).astype(np.float32)
    assert np.abs(Calibration.fit(scores, TARGETS, slice(0, 3)).probabilities(scores) - softmax(LOGITS)).mean() < 0.02


def test_dev_rows_move_the_shares_as_far_as_their_number_warrants():
    calibration = Calibration(np.eye(3, dtype=np.float32), np.zeros(3, np.float32))
    shifted = (LOGITS + np.array([0, 0, 2]) + RANDOM.gumbel(size=LOGITS.shape)).argmax(1)
    few, many = (calibration.adjusted(LOGITS[:rows, None], shifted[:rows]).bias for rows in (10, 6000))
    assert abs(few[2] - few[0]) < 0.3
    assert many[2] - many[0] == pytest.approx(2, abs=0.4)


@pytest.mark.parametrize("metric", METRIC_TITLES)
def test_each_rule_is_the_best_of_the_three_at_its_own_metric(metric):
    probabilities = softmax(LOGITS)
    answers = {each: Decision.fit(probabilities, each)(probabilities) for each in METRIC_TITLES}
    assert max(answers, key=lambda each: Confusion.of(TARGETS, answers[each], 3).score(metric)) == metric
    assert np.array_equal(answers["accuracy"], probabilities.argmax(1))
