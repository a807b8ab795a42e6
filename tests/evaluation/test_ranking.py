import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import khichdi
from khichdi.evaluation.ranking import holm_corrected

TRUTH = np.arange(200) % 2


def wrong_on(rows):
    predictions = TRUTH.copy()
    predictions[rows] ^= 1
    return predictions


def ranked(*systems):
    return khichdi.compare(*systems, None, TRUTH, metric="accuracy").scores


def test_holms_correction_on_a_worked_example():
    assert holm_corrected([0.04, 0.005, 0.03, 0.01, 0.9]) == pytest.approx([0.09, 0.025, 0.09, 0.04, 0.9])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_a_corrected_p_keeps_its_rank_and_is_at_most_bonferronis(p_values):
    corrected = np.array(holm_corrected(p_values))
    assert (np.diff(corrected[np.argsort(p_values)]) >= 0).all()
    assert (corrected >= p_values).all()
    assert (corrected <= np.minimum(np.multiply(p_values, len(p_values)), 1)).all()


def test_the_best_wins_only_if_it_beats_every_other():
    poor, fair, good = wrong_on(slice(80)), wrong_on(slice(30)), wrong_on(slice(2))
    found = ranked(fair, good, poor)
    assert [(system["letter"], system["beats"]) for system in found["systems"]] == [
        ("B", ["A", "C"]),
        ("A", ["C"]),
        ("C", []),
    ]
    assert found["winner"] == "B"
    close = ranked(fair, good, TRUTH)
    assert close["winner"] is None
    assert "C has the highest accuracy, 1.000, but these rows cannot tell it from B." in close["verdict"]


def test_a_gap_that_passes_alone_can_fail_among_several():
    six_wrong, four_wrong = wrong_on(slice(6)), wrong_on(slice(4))
    alone = ranked(six_wrong, TRUTH)
    assert (alone["winner"], alone["p_value"]) == ("B", 1 / 32)
    among_three = ranked(six_wrong, TRUTH, four_wrong)
    pair = next(pair for pair in among_three["pairs"] if (pair["ahead"], pair["behind"]) == ("B", "A"))
    assert (pair["p_value"], pair["corrected_p_value"]) == (1 / 32, 3 / 32)
    assert among_three["systems"][0]["beats"] == []


def test_equal_systems_keep_their_order_and_none_wins():
    found = ranked(TRUTH, TRUTH, TRUTH)
    assert [system["letter"] for system in found["systems"]] == ["A", "B", "C"]
    assert [pair["corrected_p_value"] for pair in found["pairs"]] == [1, 1, 1]
