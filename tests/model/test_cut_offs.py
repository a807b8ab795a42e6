import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from khichdi.data.tasks import Task
from khichdi.model.calibration import Calibration
from khichdi.model.cut_offs import cut_offs
from khichdi.model.decisions import Decision, Threshold
from khichdi.model.model import Model
from khichdi.model.readout import Readout
from khichdi.model.stages.calibrated import Calibrated


@given(st.integers(0, 1000), st.integers(2, 5), st.none() | st.floats(0.05, 0.95))
def test_a_class_is_given_just_when_it_reaches_its_cut_off_and_every_surprise_has_one(seed, classes, least):
    probabilities = np.random.default_rng(seed).dirichlet(3 / np.arange(1, classes + 1) ** 2, 50)
    task, threshold = Task("label", list(map(str, range(classes)))), least and Threshold(0, least, 0, 0)
    decision = Decision.fit(probabilities, "macro-f1")
    stage = Calibrated(None, [Readout(Calibration.plain(classes, slice(0, classes)), decision)])
    model = Model([task], stage, thresholds={0: threshold} if threshold else {})
    answers = threshold.apply(probabilities, decision) if threshold else decision(probabilities)
    found = cut_offs(model, model.tasks[0], [""] * 50, probabilities)
    for own, answer, cuts in zip(probabilities, answers, found, strict=True):
        by_class = {int(each["label"]): each["probability"] for each in cuts}
        assert all((own[at] >= cut) == (at == answer) for at, cut in by_class.items())
        assert answer == own.argmax() or {answer, own.argmax()} & by_class.keys()
