"""Prediction in int8. Tiny encoders gain nothing by it, so these tests make them take it."""

import copy
import pickle

import numpy as np
import pytest
import torch
import transformers

import khichdi
from khichdi.model.close_calls import is_close_call
from khichdi.model.decisions import Decision, Threshold
from khichdi.neural.pretrained.bert import BertEncoder
from khichdi.runtime.precision import in_float32

RELEASED = ["released/models/backbone", "released/models/interleaved-tags", "released-2/models/backbone-pretrained"]


@pytest.fixture(autouse=True)
def any_bert_gains(monkeypatch):
    monkeypatch.setattr("khichdi.neural.network.gains_by_bytes", lambda encoder: isinstance(encoder, BertEncoder))


@pytest.fixture
def texts(comments):
    return [text for text, *_ in comments]


@pytest.fixture
def classifier(fixtures):
    return khichdi.load(fixtures / RELEASED[0])


def probabilities_of(classifier, texts):
    return classifier.model_.predict(texts)[0].probabilities


def test_a_call_is_close_by_the_models_own_decision():
    logits = np.array([[0, 0.05], [0, -0.15], [0, 1.35], [-np.inf, 0]], np.float32)
    likeliest, threshold = Decision.likeliest(2), Threshold(1, 0.8, 0, 0)
    assert is_close_call(logits, likeliest, reach=0.1).tolist() == [True, False, False, False]
    by_threshold = is_close_call(logits, lambda probabilities: threshold.apply(probabilities, likeliest), reach=0.1)
    assert by_threshold.tolist() == [False, False, True, False]


@pytest.mark.parametrize("folder", RELEASED)
def test_a_released_model_keeps_its_labels(fixtures, texts, folder):
    model = khichdi.load(fixtures / folder).model_
    with in_float32():
        expected = model.predict(texts)
    for rounded, exact in zip(model.predict(texts), expected, strict=True):
        assert rounded.classes.tolist() == exact.classes.tolist()
        assert 0 < np.abs(rounded.probabilities - exact.probabilities).max() < 0.05


def test_texts_at_a_threshold_fall_as_in_float32(classifier, texts):
    with in_float32():
        exact = probabilities_of(classifier, texts[:40])[:, 0]
    rounded = probabilities_of(classifier, texts[:40])[:, 0]
    row = np.argsort(np.abs(rounded - exact))[20]
    between = float(rounded[row] + exact[row]) / 2
    model = classifier.model_.with_threshold(0, Threshold(0, between, 0, 0))
    assert ((model.predict(texts[:40])[0].classes == 0) == (exact >= between)).all()


@pytest.mark.parametrize("band", ["above", "below", "narrow"])
def test_texts_at_the_edge_of_doubt_are_marked_as_in_float32(classifier, texts, band):
    with in_float32():
        exact = probabilities_of(classifier, texts[:40])
    rounded = probabilities_of(classifier, texts[:40])
    row = np.argmax(np.abs(rounded - exact)[:, 0])
    true = float(exact[row, 0])
    half_error = abs(float(rounded[row, 0]) - true) / 2
    edge = (true + float(rounded[row, 0])) / 2
    edges = {"above": (edge, 1), "below": (0, edge), "narrow": (true - half_error, true + half_error)}[band]
    threshold = Threshold(0, 1.0, *edges)
    found = classifier.model_.with_threshold(0, threshold).predict(texts[:40])[0].probabilities
    assert threshold.is_doubtful(found).tolist() == threshold.is_doubtful(exact).tolist()


def test_a_text_is_answered_alike_alone_and_in_a_batch(classifier, texts):
    alone = np.vstack([probabilities_of(classifier, [text]) for text in texts[:20]])
    np.testing.assert_allclose(probabilities_of(classifier, texts)[:20], alone, atol=1e-5)


def test_the_environment_can_ask_for_float32(classifier, texts, monkeypatch):
    with in_float32():
        exact = probabilities_of(classifier, texts)
    monkeypatch.setenv("KHICHDI_PRECISION", "float32")
    assert np.array_equal(probabilities_of(classifier, texts), exact)
    monkeypatch.setenv("KHICHDI_PRECISION", "fp32")
    with pytest.raises(khichdi.InputError, match="auto or float32"):
        classifier.predict(texts)


def test_copies_hold_only_float_weights_and_answer_alike(classifier, texts, tmp_path):
    _, before = classifier.model_.stored()
    expected = probabilities_of(classifier, texts)
    _, after = classifier.model_.stored()
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[name], after[name]) for name in before)
    classifier.save(tmp_path / "again")
    pickled = pickle.dumps(classifier)
    assert b"Quantised" not in pickled
    for other in (khichdi.load(tmp_path / "again"), pickle.loads(pickled), copy.deepcopy(classifier)):
        assert np.array_equal(probabilities_of(other, texts), expected)


def test_more_training_is_not_hidden_by_old_bytes(classifier, texts):
    before = probabilities_of(classifier, texts)
    network = classifier.model_.ensemble.scorers[0].groups[0][0].train()
    with torch.no_grad():
        network.encoder.layers[-1].feed_forward.narrow.weight.normal_()
    with in_float32():
        exact = probabilities_of(classifier, texts)
    assert np.abs(probabilities_of(classifier, texts) - exact).mean() < np.abs(before - exact).mean() / 5


def test_a_token_classifier_keeps_its_tags(tiny_checkpoint, texts, tmp_path):
    torch.manual_seed(0)
    for kind in (transformers.AutoModelForTokenClassification, transformers.AutoTokenizer):
        kind.from_pretrained(tiny_checkpoint("bert")).save_pretrained(tmp_path)
    tagger = khichdi.Tagger.from_pretrained(tmp_path)
    sentences = [text.split() for text in texts]
    with in_float32():
        exact = np.vstack(tagger.predict_proba(sentences))
    rounded = np.vstack(tagger.predict_proba(sentences))
    assert rounded.argmax(1).tolist() == exact.argmax(1).tolist()
    assert 0 < np.abs(rounded - exact).max() < 0.01
