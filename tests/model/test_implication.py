from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi.data.tasks import Task, heads_of
from khichdi.model.decisions import Decision, Threshold
from khichdi.model.implication import Implication
from khichdi.model.model import Model
from khichdi.model.stages.stage import Belief

TASKS = [Task("abuse", ["abusive", "fine"]), Task("kinds", ["hate", "threat"], is_multi=True)]
HARMFUL = 0, 1, 1
FLAGGED, CLEARED = np.inf, -np.inf  # as by a rule


class Fixed:
    def __init__(self, log_odds):
        self.log_odds = log_odds

    def beliefs(self, batch):
        logits = [np.minimum([[-odds, odds]], 0).astype(np.float32) for odds in self.log_odds]
        logits[0] = logits[0][:, ::-1]
        return [Belief(head, Decision.likeliest(2)) for head in logits]


def answers(log_odds, thresholds=None):
    """For each head, whether it finds harm, and the probability of that."""
    model = Model(TASKS, Fixed(log_odds), implication=Implication([1, 2], head=0, label=0))
    chosen = {head: Threshold(HARMFUL[head], least, 0, 0) for head, least in (thresholds or {}).items()}
    by_head = list(zip(replace(model, thresholds=chosen).predict(["text"]), HARMFUL, strict=True))
    return [head.classes[0] == at for head, at in by_head], [head.probabilities[0, at] for head, at in by_head]


@given(
    st.lists(st.floats(-30, 30) | st.sampled_from([FLAGGED, CLEARED]), min_size=3, max_size=3),
    st.dictionaries(st.integers(0, 2), st.floats(0, 1)),
)
def test_a_comment_with_a_kind_is_always_abusive(log_odds, thresholds):
    (is_abusive, *kinds), (probability, *probabilities) = answers(log_odds, thresholds)
    assert is_abusive or not any(kinds)
    assert max(probabilities) <= probability


@pytest.mark.parametrize(
    ("log_odds", "thresholds", "expected"),
    [
        ([3, 2, -2], {}, [True, True, False]),
        ([-3, -4, FLAGGED], {0: 0.9}, [True, False, True]),
        ([CLEARED, 30, 2], {1: 0.01}, [False, False, False]),
        ([1, 1, -2], {0: 0.9}, [False, False, False]),
        ([-1, -1, -2], {1: 0.1}, [True, True, False]),
    ],
)
def test_a_flag_outranks_a_threshold_which_outranks_the_model(log_odds, thresholds, expected):
    assert answers(log_odds, thresholds)[0] == expected


def test_one_that_does_not_fit_the_tasks_is_refused():
    with pytest.raises(ValueError, match="does not fit"):
        Implication.restore(heads_of(TASKS), causes=[0], head=1, label=1)
