import json
import shutil

import numpy as np
import pytest

import khichdi
from khichdi.compat.text_rules import FIRST_TEXT_RULES
from khichdi.fit.backbones import plan_for
from khichdi.model.calibration import Calibration, softmax
from khichdi.model.cascade import ASKED_SHARE, Cascade
from khichdi.model.decisions import Decision
from khichdi.model.ensemble import CascadedEnsemble
from khichdi.settings import Settings

RANDOM = np.random.default_rng(0)
LINEAR, UNSEEN = RANDOM.normal(size=(2, 20_000, 3)).astype(np.float32)  # only the networks see the second
NETWORKS = 2 * LINEAR + UNSEEN
TARGETS = (2 * LINEAR + UNSEEN + RANDOM.gumbel(size=LINEAR.shape)).argmax(1)
PLAIN = Calibration.plain(3, slice(0, 3)), Decision.likeliest(3)


def blended(cascade, linear, networks):
    return cascade.blended(linear, cascade.says(linear), np.arange(len(linear)), networks)


@pytest.fixture
def model(fixtures):
    return khichdi.load(fixtures / "cascade-v2")


@pytest.fixture
def texts(comments):
    """With and without the words that mark their labels."""
    return [" ".join(text.split()[:kept]) for text, *_ in comments[:40] for kept in (2, 5)]


def test_probabilities_are_calibrated_whether_or_not_the_networks_are_asked():
    cascade = Cascade.fit([PLAIN], LINEAR, NETWORKS)
    scores, is_asked = np.stack([LINEAR, blended(cascade, LINEAR, NETWORKS)], 1), cascade.says(LINEAR) > 0
    assert is_asked.mean() == pytest.approx(ASKED_SHARE, abs=0.001)
    np.testing.assert_allclose(cascade.line, [[2] * 3, [0] * 3], atol=0.05)
    probabilities = Calibration.fit(scores, TARGETS, slice(0, 3)).probabilities(scores)
    is_right = probabilities.argmax(1) == TARGETS
    for side in (is_asked, ~is_asked):
        assert probabilities[side].max(1).mean() == pytest.approx(is_right[side].mean(), abs=0.03)
    assert is_right[is_asked].mean() > (LINEAR.argmax(1) == TARGETS)[is_asked].mean() + 0.1


def test_calibration_sees_the_networks_noise_even_with_few_close_calls():
    cascade = Cascade.fit([PLAIN], LINEAR, NETWORKS)
    np.testing.assert_allclose(cascade.for_calibration(LINEAR, NETWORKS), blended(cascade, LINEAR, NETWORKS))
    np.testing.assert_allclose(cascade.for_calibration(LINEAR[:40], NETWORKS[:40]), NETWORKS[:40], atol=1e-5)


def test_no_probability_jumps_where_the_networks_come_in():
    cascade, path = Cascade.fit([PLAIN], LINEAR, NETWORKS), np.linspace([0, 0, -1], [2, 0, -1], 5000, dtype=np.float32)
    assert cascade.says(path)[[0, -1]].tolist() == [1, 0]
    assert np.abs(np.diff(softmax(blended(cascade, path, -3 * np.eye(3)[[0] * len(path)])), axis=0)).max() < 0.01


def test_the_fade_that_saved_models_answer_by():
    linear = np.log([[0.65, 0.2125, 0.1375]])  # a margin of seven eighths of the limit
    assert Cascade([PLAIN], np.ones((2, 3)), 0.5).says(linear) == pytest.approx([0.5])


def test_a_rare_label_does_not_make_every_text_a_close_call():
    rule = Calibration.plain(2, slice(0, 2)), Decision(np.float32([0, 2]), np.float32([0.5, 0.02]))
    linear = np.log([[1, 0.001], [1, 0.021], [1, 1]])
    assert Cascade([rule], np.ones((2, 2)), 0.2).says(linear).tolist() == [0, 1, 0]


def test_the_networks_read_only_the_close_calls_and_neighbours_change_nothing(model, texts, monkeypatch):
    networks, read = model.model_.ensemble.scorers[-1], []
    monkeypatch.setattr(networks, "scores", lambda texts, scores=networks.scores: read.extend(texts) or scores(texts))
    together = model.predict_proba(texts)["topic"]
    assert 0 < len(read) < len(texts)
    np.testing.assert_allclose(together, [model.predict_proba([text])["topic"][0] for text in texts], atol=1e-5)


def test_with_several_labels_a_row_the_networks_read_every_text(comments):
    texts, moods, topics = zip(*comments[:60], strict=True)
    ensemble = khichdi.Classifier(epochs=1).fit(texts, list(map(list, zip(moods, topics, strict=True)))).model_.ensemble
    assert ensemble.kinds == ["ngrams", "networks"]
    assert not isinstance(ensemble, CascadedEnsemble)


def test_a_stored_cascade_gives_its_stored_scores(model, texts, fixtures, tmp_path):
    model.save(tmp_path)
    for each in (model, khichdi.load(tmp_path)):
        found = np.hstack(list(each.predict_proba(texts[:20]).values()))
        np.testing.assert_allclose(found, json.loads((fixtures / "scores-cascade.json").read_bytes()), atol=2e-5)


@pytest.mark.parametrize(("cascade", "cause"), [({"limit": 0}, "damaged"), ({"limit": 1, "stages": 3}, "upgrade")])
def test_a_damaged_or_newer_cascade_is_named(fixtures, tmp_path, cascade, cause):
    path = shutil.copytree(fixtures / "cascade-v2", tmp_path / "model") / "model.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"cascade": cascade}))
    with pytest.raises(khichdi.InputError, match=cause):
        khichdi.load(path.parent)


@pytest.mark.parametrize(
    ("rows", "given", "batch_size", "rate", "epochs"),
    [
        (2559, {}, 32, 0.002, 4),
        (5120, {}, 128, 0.004, 4),
        (10**6, {"rate": 0.001}, 256, 0.001, 3),
        (30_000, {"batch_size": 16}, 16, 0.002, 4),
        (30_000, {"backbone": "compact"}, 32, 0.002, 4),
        (30_000, {"text_rules": FIRST_TEXT_RULES}, 32, 0.002, 4),  # as the checkpoints of the first release had
    ],
)
def test_the_presets_batch_grows_with_the_rows(rows, given, batch_size, rate, epochs):
    plan = plan_for(rows, Settings(**given))
    assert (plan.batch_size, plan.rate, plan.epochs) == (batch_size, rate, epochs)
