"""Saving over an earlier model, in Python."""

from copy import copy

import pytest

import khichdi
from khichdi import Classifier, InputError

pytestmark = pytest.mark.filterwarnings("ignore:These rows are too few", "ignore:Replaced")


@pytest.fixture(scope="module")
def fitted(comments):
    """A model of moods and one of topics."""
    texts, moods, topics = zip(*comments, strict=True)
    return Classifier("fast").fit(texts, moods), Classifier("fast").fit(texts, topics)


@pytest.fixture
def folder(fitted, tmp_path):
    copy(fitted[0]).flag("zorba", "bad").ignore("zorbo").save(tmp_path / "model")
    return tmp_path / "model"


def rules_in(folder):
    return {rule.phrase: rule.label for rule in khichdi.load(folder).rules_}


def test_rules_follow_their_class_by_name(comments, folder):
    texts, moods, _ = zip(*comments, strict=True)
    renumbered = Classifier("fast").fit(texts, {"tone": [mood.replace("good", "Able").title() for mood in moods]})
    with pytest.warns(UserWarning, match="Kept the rules"):
        renumbered.save(folder)
    assert rules_in(folder) == {"zorba": "Bad", "zorbo": None}
    assert renumbered.rules_ == []


def test_a_rule_never_moves_to_another_task_that_has_its_class(comments, tmp_path):
    texts, moods, _ = zip(*comments, strict=True)
    Classifier("fast").fit(texts, {"a": moods, "b": moods}).flag("zorba", "bad", task="b").save(tmp_path / "model")
    with pytest.raises(InputError, match="whose class is gone"):
        Classifier("fast").fit(texts, {"a": moods}).save(tmp_path / "model")


def test_a_removed_rule_stays_away_and_one_added_meanwhile_stays(folder):
    loaded = khichdi.load(folder).remove_rules("zorba").flag("zorbo", "good")
    khichdi.load(folder).ignore("meanwhile").save(folder)
    with pytest.warns(UserWarning, match="meanwhile"):
        loaded.with_base_rate(0.1, "bad").save(folder)
    assert rules_in(folder) == {"zorbo": "good", "meanwhile": None}


def test_a_rule_with_no_class_sets_the_new_model_aside(fitted, folder):
    with pytest.raises(InputError, match=r"flag zorba as bad.*saved in .*model-2$"):
        fitted[1].save(folder)
    assert rules_in(folder) == {"zorba": "bad", "zorbo": None}
    assert "film" in khichdi.load(folder.with_name("model-2")).classes_
    with pytest.warns(UserWarning, match="Dropped|Kept"):
        fitted[1].save(folder, drop_outdated=True)
    assert rules_in(folder) == {"zorbo": None}
    fitted[1].save(folder, replace=True)
    assert rules_in(folder) == {}


def test_a_threshold_gives_way_only_to_another(fitted, folder):
    for recall in (0.5, 0.9):
        model = khichdi.load(folder)
        model.set_threshold(["mast", "bakwas"], ["good", "bad"], "bad", recall=recall)
        model.save(folder)
    with pytest.raises(InputError, match="the threshold of label"):
        fitted[0].save(folder)


def test_damaged_weights_cost_no_rule(fitted, folder):
    next(folder.glob("weights-*")).unlink()
    with pytest.warns(UserWarning, match="Kept"):
        fitted[0].save(folder)
    assert len(rules_in(folder)) == 2


def test_a_tagger_and_a_classifier_do_not_replace_each_other(fitted, folder):
    tagger = khichdi.load("ready:languages")
    with pytest.raises(InputError, match="holds a classifier"):
        tagger.save(folder)
    tagger.save(folder, replace=True)
    with pytest.raises(InputError, match=r"holds a tagger.*model-3$"):
        fitted[0].save(folder)
