from dataclasses import replace

import numpy as np
import pytest
import torch

from khichdi import Classifier, InputError
from khichdi.data.arrays import examples_of
from khichdi.model.stages.by_script import ByScript
from khichdi.model.stages.chain import find
from khichdi.neural.heads import Head, HeadSpec
from khichdi.neural.training.losses import TaskLosses
from khichdi.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def rows(comments):
    texts, moods, _ = map(list, zip(*comments, strict=True))
    return texts, moods


@pytest.mark.parametrize(
    "options", [{"preset": "fast"}, {"self_train": True}, {"backbone": "compact", "epochs": 6, "rate": 0.01}], ids=str
)
def test_of_two_annotators_who_disagree_the_heavier_wins(options, rows):
    texts, moods = (each[:100] for each in rows)
    opposite = ["good" if mood == "bad" else "bad" for mood in moods]
    raw = [f"{text} {at}" for at, text in enumerate(rows[0])] if "self_train" in options else ()
    for weights, winner in [([9, 1], moods), ([1, 9], opposite)]:
        fitted = Classifier(**options).fit(texts * 2, moods + opposite, np.repeat(weights, 100), unlabelled=raw)
        assert fitted.score(texts, winner) > 0.9
        if by_script := find(fitted.model_.chain, ByScript):
            assert Classifier.of(replace(fitted.model_, chain=by_script.spoken)).score(texts, winner) > 0.9


def test_calibration_follows_the_weights():
    texts, labels = [f"word{at // 2}" for at in range(400)], ["a", "b"] * 200
    model = Classifier("fast").fit(texts, labels, sample_weight=[3, 1] * 200)
    assert model.predict_proba(texts).mean(0) == pytest.approx([0.75, 0.25], abs=0.05)


def test_a_row_of_weight_zero_is_absent_and_equal_weights_are_none(rows):
    texts, moods = rows
    plain = Classifier("fast").fit(texts, moods)
    weighted = Classifier("fast").fit(X=["mast new", *texts], y=["odd", *moods], sample_weight=[0] + [7] * len(texts))
    assert np.array_equal(plain.predict_proba(texts), weighted.predict_proba(texts))


def test_other_weights_do_not_resume_a_checkpoint(rows, tmp_path):
    for weights in (None, [2] * 40, [1, 2] * 20):
        Classifier(backbone="characters", epochs=1).fit(rows[0][:40], rows[1][:40], weights, checkpoints=tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("loss", ["ce", "weighted-ce", "hinge", "focal", "kl"])
@pytest.mark.parametrize("labels", ["aab", "abc"])
def test_each_loss_is_linear_in_the_weights(loss, labels):
    examples = examples_of(["text"] * 4, [*labels, None])
    head, losses = Head(HeadSpec(examples.tasks[0].labels), 4), TaskLosses(Settings(loss=loss), examples, 0.01)
    given = [(head, torch.linspace(-1, 1, 4 * head.width).view(4, -1))], torch.tensor(examples.targets)
    each = torch.stack([losses(*given, row) for row in torch.eye(4)])
    assert (each.sum(), each[3]) == (pytest.approx(losses(*given)), 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample_weight": [1, -1]}, r"sample_weight\[1\] is -1"),
        ({"sample_weight": [None, 1]}, r"sample_weight\[0\] is nan"),
        ({"sample_weight": [1]}, "each of 2 texts"),
        ({"sample_weight": ["a", "b"]}, "must hold numbers"),
        ({"sample_weight": [0, 0]}, "no row is left"),
        ({"X": list("abc"), "y": [0.25, 1.0, 0.7]}, "continuous"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        Classifier("fast").fit(**{"X": ["a", "b"], "y": [0, 1]} | arguments)


def test_whole_floats_are_classes(rows):
    labels = [float(mood == "bad") for mood in rows[1]]
    assert Classifier("fast").fit(rows[0], labels).predict(rows[0]).tolist() == labels


def test_strings_that_spell_fractions_are_classes():
    codes = ["1.1", "1.2", "2.1"]
    assert examples_of(list("abc"), codes).tasks[0].labels == codes
