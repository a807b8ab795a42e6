from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import khichdi
from khichdi import Classifier, InputError
from khichdi.cli import main
from khichdi.model.base_rates import with_written_base_rate
from khichdi.reports.naming import name_model

TEXTS = ["bakwas movie", "mast khana", "kal kam kan kap kar idiot yal yam yan mast yap yar", "ಬಕ್ವಾಸ್ ಮೂವಿ"]


@pytest.fixture(scope="module")
def model(comments):
    texts, moods, _ = zip(*comments, strict=True)
    noisy = [mood if at % 4 else "good" for at, mood in enumerate(moods)]
    return Classifier("fast", anywhere="bad").fit(texts, noisy)


def log_odds(model):
    return -np.diff(np.log(model.predict_proba(TEXTS)))[:, 0]


@settings(max_examples=15)
@given(st.floats(0.001, 0.999), st.floats(0.001, 0.999))
def test_the_odds_change_by_bayes_rule_whatever_came_before(model, earlier, rate):
    share = model.model_.origin.shares["label"][0]
    wanted = log_odds(model) + np.log(rate / (1 - rate) * (1 - share) / share)
    assert log_odds(model.with_base_rate(earlier).with_base_rate(rate)) == pytest.approx(wanted, abs=1e-3)
    assert log_odds(model.with_base_rate(1 - rate, "good")) == pytest.approx(wanted, abs=1e-3)


def test_the_shares_are_of_the_weights_and_are_saved(comments, tmp_path):
    texts, moods, _ = zip(*comments, strict=True)
    weights = [(3 if mood == "bad" else 1) / moods.count(mood) for mood in moods]
    Classifier("fast").fit(texts, moods, weights).save(tmp_path)
    assert khichdi.load(tmp_path).model_.origin.shares["label"] == pytest.approx([0.75, 0.25], abs=0.01)


@pytest.mark.parametrize("written", ["0.05", "5%", "bad=0.05", "label = BAD = 5 %", "good=.95"])
def test_each_way_to_write_it(model, written):
    assert with_written_base_rate(model.model_, written).origin.shares["label"] == pytest.approx([0.05, 0.95])


@pytest.mark.parametrize("written", ["5", "0", "1", "nan", "-0.1", "", "few", "ugly=0.1", "mood=bad=0.1"])
def test_what_is_no_share_is_refused(model, written):
    with pytest.raises(InputError, match=r"share|choose from"):
        with_written_base_rate(model.model_, written)


def test_a_report_names_the_base_rate_even_of_a_saved_model(model, tmp_path):
    model.with_base_rate(0.03).save(tmp_path)
    assert "a base rate of 3% for 'bad' of label" in name_model(tmp_path, khichdi.load(tmp_path).model_)
    assert "base rate" not in name_model(Path("plain"), model.model_)


def test_a_model_that_cannot_be_adjusted_says_why(fixtures):
    old = khichdi.load(fixtures / "released/models/threshold").model_
    label = old.tasks[0].labels[0]
    with pytest.raises(InputError, match="name the class"):
        with_written_base_rate(old, "0.1")
    with pytest.raises(InputError, match="does not know"):
        with_written_base_rate(old, f"{label}=0.1")


def test_a_filter_with_a_threshold_flags_the_same_rows_and_predict_names_the_rate(comments, invoke, tmp_path):
    texts, moods, _ = zip(*comments, strict=True)
    labels = ["toxic" if mood == "bad" and at % 4 else "ok" for at, mood in enumerate(moods)]
    strict = Classifier("fast").fit(texts, labels)
    strict.set_threshold([f"{text} nap" for text in texts], labels, "toxic", recall=0.9)
    assert strict.with_base_rate(0.03).predict(texts).tolist() == strict.predict(texts).tolist()

    strict.save(tmp_path / "strict")
    (tmp_path / "rows.csv").write_text("text\nbakwas movie\n")
    _, _, notes = invoke(main, "predict", tmp_path / "strict", tmp_path / "rows.csv", "--base-rate", "3%")
    assert "a base rate of 3% for 'toxic'" in notes
