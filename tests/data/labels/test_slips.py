import pytest

from khichdi.data.labels.slips import misspelt

LABELS = ["abusive", "not-abusive", "HOF", "level 1", "safe"]


@pytest.mark.parametrize("typed", ["abusve", "abusiive", "abusiev", "Abusiwe"])
def test_a_slip_is_traced_to_its_label(typed):
    assert misspelt(typed, LABELS) == "abusive"


@pytest.mark.parametrize("typed", ["Abusive", "not abusive", "spam", "OFF", "level 2", "unsafe", ""])
def test_a_known_label_and_a_new_one_are_no_slips(typed):
    assert misspelt(typed, LABELS) is None
