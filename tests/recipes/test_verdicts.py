import numpy as np

from khichdi.evaluation.paired import Difference
from recipes.common.verdicts import judge_gains
from recipes.translation_probe.results import Results, judge_translation


def test_a_gain_counts_only_if_its_interval_leaves_out_zero():
    gains = {"a": Difference(0.05, -0.01, 0.1), "b": Difference(0.02, 0.01, 0.03), "c": Difference(-0.1, -0.2, -0.05)}
    assert judge_gains("sharing", gains, [], "").text == (
        "Of 3 comparisons, sharing clearly helps in 1 and clearly hurts in 1. "
        "The surest gain is +0.020 (+0.010 to +0.030), for b."
    )
    assert judge_gains("sharing", {"a": gains["a"]}, [], "").next_step.startswith("Do without sharing")
    assert judge_gains("sharing", {}, [], "Add one.").next_step == "Add one."


def test_translation_is_judged_against_a_random_order():
    scores = {"paper": np.array([[0.0, 1.0], [0.0, 1.0]]), "spelling": np.eye(2)}
    text = judge_translation(Results(["क", "ख"], ["ক", "খ"], {0: [0], 1: [1]}, scores, "dev"), []).text
    assert text.endswith("a random order for 50.0%. The best method is spelling, with 100.0%.")
