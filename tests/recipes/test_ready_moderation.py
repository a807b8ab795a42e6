from dataclasses import replace

import numpy as np
import pytest

from khichdi.model.folders import open_classifier
from khichdi.model.scorers.meaning import Reader
from khichdi.neural.pretrained.sentences import SentenceEncoder
from khichdi.tagging.respelling.respeller import ready_respeller
from recipes.ready_models.moderation import head, samples, training, vectors
from recipes.ready_models.moderation.head import Rows, train_perceptron, truths_of
from recipes.ready_models.moderation.vectors import CachedEncoder
from recipes.ready_models.rows.comments import KINDS, NO_KINDS, Comment, texts_of
from recipes.ready_models.rows.labelled import OPEN
from tests.tiny_checkpoints import write_published_bert


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    published = write_published_bert(tmp_path_factory.mktemp("published"))
    return SentenceEncoder.of_checkpoint(published, is_wanted=bool, depth=2)


@pytest.fixture(autouse=True)
def tiny_layers(monkeypatch):
    monkeypatch.setattr(vectors, "LAYERS", (1, 2))
    monkeypatch.setattr(training, "LAYERS", (1, 2))


def made_up(part, size=20):
    """Each kind is marked by its own name."""
    harmless = [Comment(f"{part} nice {'a' * n}", False, "english", NO_KINDS) for n in range(size)]
    harmful = [
        Comment(f"{part} {kind} {kind} {'a' * n}", True, "english", NO_KINDS | {kind: True})
        for kind in KINDS
        for n in range(size // 4)
    ]
    return harmless + harmful


def test_only_open_sets_are_learned():
    assert set(samples.LEARNED) <= set(OPEN)


def test_a_larger_sample_holds_a_smaller_one_whatever_the_order():
    comments = made_up("train")
    assert samples.sample(comments, 5) == samples.sample(comments[::-1], 9)[:5]


def test_what_a_set_does_not_judge_teaches_nothing():
    judged = [Comment("", False, "english", NO_KINDS), Comment("", False, "english", {"hate": False})]
    assert np.isnan(truths_of(judged, may_be_rude=True)).tolist() == [[1, 0, 0, 0, 0], [1, 1, 1, 0, 1]]
    threat, unjudged = Comment("", True, "english", {"threat": True}), Comment("", True, "english", {})
    comments = [judged[0]] * 500 + [threat] * 300 + [unjudged] * 1200
    inputs = np.array([[comment.is_abusive] * 8 for comment in comments], np.float32)
    assert train_perceptron([Rows(comments)], inputs, seed=0)(inputs[-1:])[0, 2] > 1


def test_cached_vectors_are_the_encoders_and_outlive_the_run(encoder, tmp_path, monkeypatch):
    passages = [["kill", "you"], [], ["kill", "you"]]
    expected = encoder.vectors(passages, (1, 2))
    assert np.array_equal(CachedEncoder(encoder, tmp_path).vectors(passages, (1, 2)), expected)
    monkeypatch.setattr(SentenceEncoder, "vectors", None)
    assert np.array_equal(CachedEncoder(encoder, tmp_path).vectors(passages, (1, 2)), expected)


def test_training_puts_each_cut_off_at_one_half_and_learns_no_test_row(encoder, monkeypatch):
    everyday = made_up("dev", 60)[:60]
    monkeypatch.setattr(head, "_PLAN", replace(head._PLAN, epochs=40, rate=0.01))
    monkeypatch.setattr(training, "written_comments", made_up)
    monkeypatch.setattr(samples, "LEARNED", samples.LEARNED[:1])
    monkeypatch.setattr(samples, "training_comments", lambda source, data: made_up("train"))
    monkeypatch.setattr(samples, "comments_of", lambda source, part, data: made_up(part))
    monkeypatch.setattr(samples, "everyday_training", lambda data: [])
    monkeypatch.setattr(samples, "everyday", lambda part, data: {"english": everyday})
    reader = Reader(encoder, ready_respeller(), open_classifier("ready:abuse"))

    model = training.train(reader, None, seed=0, learns_dev=False)
    assert (model.predict(texts_of(everyday))[0].classes == 0).sum() == 1
    for classes, probabilities in model.predict(texts_of(made_up("test"))):
        assert np.array_equal(classes, probabilities.argmax(1))
    assert not model.origin.rows.may_hold(texts_of(made_up("dev") + made_up("test"))).any()
