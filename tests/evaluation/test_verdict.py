from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, fisher_exact

from khichdi import Classifier
from khichdi.data.examples import Examples
from khichdi.data.tasks import Task
from khichdi.evaluation.chance import shuffled_p_value
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.verdict import judge_student, rate_calibration


def card_of(counts):
    """From a confusion matrix."""
    true, predicted = np.divmod(np.repeat(np.arange(np.size(counts)), np.ravel(counts)), len(counts))
    examples = Examples([""] * len(true), [Task("mood", list("abc")[: len(counts)])], true[:, None])
    return Scorecard.of(examples, examples.tasks[0], [(predicted, np.eye(len(counts))[predicted])], source="labelled")


@pytest.mark.parametrize("counts", [[[30, 20], [22, 28]], [[90, 4], [5, 1]], [[10, 20], [20, 10]]])
def test_with_two_classes_the_p_value_is_fishers(counts):
    card = card_of(counts)
    exact = fisher_exact(counts, alternative="greater").pvalue
    assert shuffled_p_value(card.targets, card.predictions) == pytest.approx(exact, abs=0.05)


def test_cross_validated_scores_need_a_clearer_gain():
    card = card_of([[230, 170], [190, 210]])
    assert not card.verdict.warnings
    assert "no better than shuffled" in replace(card, source="cross-validated").verdict.warnings[0]


def test_a_class_with_one_row_does_not_outweigh_the_rest():
    card = replace(card_of([[22, 3, 1], [4, 25, 0], [1, 0, 0]]), source="cross-validated")
    assert card.as_json()["warnings"] == []


@pytest.mark.parametrize("shape", [(150,), (150, 3)])
def test_guesses_seldom_pass_even_with_rare_classes(shape):
    random, shares = np.random.default_rng(0), [0.85, 0.1, 0.03, 0.02] if len(shape) == 1 else [0.9, 0.1]
    pairs = random.choice(len(shares), (40, 2, *shape), p=shares)
    p_values = np.array([shuffled_p_value(*pair) for pair in pairs])
    assert (p_values <= 0.01).sum() <= binom.ppf(0.99, len(pairs), 0.01)
    assert 0.4 < p_values.mean() < 0.7
    assert shuffled_p_value(pairs[0, 0], pairs[0, 0]) < 0.01


@pytest.mark.parametrize(
    ("counts", "verdict", "warnings"),
    [
        ([[180, 20], [25, 175]], "beats shuffled labels and finds every class", []),
        ([[800, 60], [70, 50]], "weak on 'b'", []),
        ([[200, 200], [195, 205]], "Do not release", ["no better than shuffled labels"]),
        ([[300, 0], [200, 0]], "Do not release", ["predicts one class only", "shuffled", "never finds 'b' (0 of 200)"]),
        ([[280, 15, 5], [20, 280, 0], [9, 3, 0]], "Do not rely on this model for 'c'", ["never finds 'c' (0 of 12)"]),
        ([[2, 0], [0, 2]], "too early", ["4 rows are too few"]),
        ([[30, 0], [0, 30]], "may be luck", ["60 rows are too few"]),
        ([[300, 2], [2, 3]], "could be", ["307 rows are too few"]),
        ([[200, 0], [0, 0]], "cannot judge", ["the same label"]),
    ],
)
def test_the_gravest_fault_decides_and_each_is_a_warning(counts, verdict, warnings):
    found = card_of(counts).as_json()
    assert verdict in found["verdict"]
    assert found["next_step"]
    assert all(part in each for part, each in zip(warnings, found["all_warnings"], strict=True))
    assert bool(found["warnings"]) == (verdict == "Do not release")


def test_a_disguise_that_works_is_named():
    card = replace(card_of([[180, 20], [20, 180]]), disguised={"accents": 0.89, "markup": 0.6})
    assert "falls from 0.900 to 0.600 with markup" in card.verdict.text
    assert card.verdict.warnings == ["mood: macro F1 falls by over 0.05 with markup"]


def test_a_student_is_judged_by_what_it_loses():
    teacher, student = card_of([[180, 20], [20, 180]]), card_of([[160, 40], [40, 160]])
    assert "loses up to 0.100" in judge_student(0.9, [teacher], [student]).text
    assert "Keep the teacher" in judge_student(0.9, [teacher], [student]).next_step
    assert "in the teacher's place" in judge_student(0.9, [teacher], [teacher]).next_step
    assert "is not known" in judge_student(0.9, [], []).text


@pytest.mark.parametrize(("error", "rating"), [(0.05, "good"), (0.07, "fair"), (0.2, "poor")])
def test_calibration_has_a_scale(error, rating):
    assert f"{error:.3f} is {rating}:" in rate_calibration(error)


@pytest.mark.parametrize("seed", range(3))
def test_fitting_on_shuffled_labels_warns(comments, seed):
    texts, _, topics = zip(*comments, strict=True)
    with pytest.warns(UserWarning, match="no better than shuffled labels"):
        Classifier("fast", seed).fit(texts, np.random.default_rng(seed).permutation(topics))


@pytest.mark.filterwarnings("error::UserWarning")
def test_fitting_on_true_labels_does_not(comments):
    texts, _, topics = zip(*comments, strict=True)
    assert Classifier("fast").fit(texts, topics).held_out_score_ > 0.9
