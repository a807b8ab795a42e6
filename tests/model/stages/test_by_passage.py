from dataclasses import replace

import numpy as np
import pytest

from khichdi.data.tasks import Task
from khichdi.model.model import Model
from khichdi.model.reasons import explain
from khichdi.model.scorer import Scorer
from khichdi.model.stages.by_passage import ByPassage
from khichdi.text import LATEST_TEXT_RULES

FILLER = "the rain was late this year and the fields are dry"


class Slow(Scorer):
    """It finds "beware" and "idiot" among a few words. At a glance it sees only "idiot"."""

    kind = "networks"
    text_rules = LATEST_TEXT_RULES
    knows = stored = None

    def __init__(self):
        self.words_read = 0

    def scores(self, texts):
        self.words_read += sum(len(text.split()) for text in texts)
        shares = [(text.count("beware") + text.count("idiot")) / (len(text.split()) or 1) for text in texts]
        return np.array([[0, 90 * share - 4] for share in shares], np.float32).reshape(-1, 2)

    def rough_scores(self, texts):
        return np.array([[0, text.count("idiot")] for text in texts], np.float32)


@pytest.fixture
def model():
    plain = Model.uncalibrated(Slow(), Task("abuse", ["fine", "abusive"]))
    return replace(plain, chain=ByPassage(plain.chain, harmful=[1], chance=0.3))


@pytest.mark.parametrize("stop", [" ", ". ", "\n", "। "])
@pytest.mark.parametrize("sentences", [0, 1, 2, 5, 300])
def test_harm_is_found_at_the_end_and_wherever_a_glance_points(model, stop, sentences):
    filler = (FILLER + stop) * sentences
    texts = [filler, f"{filler}you beware", f"{filler}you idiot{stop}{filler}"]
    assert model.predict(texts)[0].classes.tolist() == [0, 1, 1]


def test_a_short_text_is_read_whole_and_by_its_most_suspect_sentence(model):
    def read(text):
        return [text[passage.start : passage.end] for passage in model.chain.passages(text)]

    text = "good morning. you idiot! have a nice day"
    assert read(text) == [text, "you idiot"]
    assert read("you idiot!") == ["you idiot!"]
    assert read("") == [""]


def test_a_long_text_and_its_reasons_cost_little(model):
    text = f"{FILLER} " * 500 + "so beware"
    model.predict([text])
    assert model.ensemble.quickest.words_read <= 128
    ((reasons,),) = explain(model, [text])
    assert text[reasons[0].start : reasons[0].end] == "beware"
    assert model.ensemble.quickest.words_read < 600


def test_no_texts_give_no_rows(model):
    assert model.predict([])[0].probabilities.shape == (0, 2)
