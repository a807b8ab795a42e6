import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.__main__ import main
from benchmarks.harness.measuring import Setup
from benchmarks.harness.sets import LabelledSet
from benchmarks.quality import accuracy, production, tagging, vectors
from benchmarks.speed import checkpoints, serving
from benchmarks.speed.onnx_runtime import OnnxEncoder
from khichdi.data.public.catalogue import public_set
from khichdi.fit.backbones import WINDOW
from khichdi.neural.pretrained.hub import read_pretrained
from recipes.common.svm import Rows, train_nb_svm, train_svm


def labelled_set(train, dev, test):
    return LabelledSet("made-up", "macro-f1", *(Rows(texts, {"label": []}) for texts in (train, dev, test)))


class StopError(Exception):
    """Ends a benchmark at the call that a test looks at."""


def stop(*arguments):
    raise StopError(*arguments)


@pytest.mark.parametrize("train", [train_svm, train_nb_svm])
@pytest.mark.parametrize("marks", ["!?", "!?;"])
@pytest.mark.parametrize("has_dev", [True, False])
def test_the_svms_read_punctuation(train, marks, has_dev):
    rows = Rows.of([(f"{word} {mark}", mark) for word in "abcdefghi" for mark in marks], ["mark"])
    peer = train(rows, rows if has_dev else None, "macro-f1", 1)
    assert list(peer.predict("mark", [f"new{mark}" for mark in marks])) == list(marks)


def test_accuracy_takes_a_choice_of_systems(invoke, monkeypatch, comments, tmp_path):
    parts = (Rows.of(comments[at : at + 80], ["mood", "topic"]) for at in (0, 80, 160))
    monkeypatch.setattr(accuracy, "load_set", lambda name, *_, **__: LabelledSet(name, "macro-f1", *parts))
    options = ["--set", "joshi", "--only", "fast", "--only", "nb-svm", "--threads", 1, "--out", tmp_path / "a.json"]
    assert invoke(main, "accuracy", *options)[0] == 0
    means = json.loads((tmp_path / "a.json").read_bytes())["means"]
    assert list(means) == ["fast", "nb-svm"]
    assert min(means.values()) > 0.9


@pytest.fixture
def leaky_sets():
    """Each set's training rows repeat the scored set's dev and test texts, in another case and with punctuation."""
    scored = labelled_set(["own words", "Dev text!"], ["dev text"], ["test text"])
    other = labelled_set(["more words", "dev text", "TEST, text"], ["other dev"], ["other test"])
    return lambda name, folder: scored if name in ("hindi", "kannada") else other


def test_no_dev_or_test_text_reaches_a_student(monkeypatch, leaky_sets):
    monkeypatch.setattr(production, "load_set", leaky_sets)
    monkeypatch.setattr(production, "distil", stop)
    with pytest.raises(StopError) as call:
        production._distillation({"kannada, teacher": (SimpleNamespace(model_=0), leaky_sets("kannada", None))}, None)
    assert call.value.args[1] == ["own words", "more words"]


def test_no_dev_or_test_text_reaches_the_scored_vectors(monkeypatch, leaky_sets, tmp_path):
    monkeypatch.setattr(vectors, "load_set", leaky_sets)
    monkeypatch.setattr(vectors, "require_data", lambda *_: tmp_path)
    monkeypatch.setattr(vectors, "_known_pairs", lambda *_: [])
    monkeypatch.setattr(vectors, "TRAINERS", {"ours": stop})
    with pytest.raises(StopError) as call:
        vectors.benchmark_vectors(None, 1, tmp_path / "vectors.json")
    assert call.value.args[0] == [["own", "words"], ["more", "words"]]


def test_the_tagger_is_scored_on_the_mended_test_file_of_sentimix(tmp_path):
    dev, _, test, train = public_set("sentimix2020").paths(tmp_path)
    train.parent.mkdir()
    for path, word in ((train, "train"), (dev, "dev"), (test, "😂".encode().decode("cp1252"))):
        path.write_text(f"meta\t1\nyaar\tHin\n{word}\tO\n", encoding="utf-8")
    assert [text.sentences for text in tagging._read("sentimix2020", tmp_path)] == [
        [["yaar", "train"]],
        [["yaar", "😂"]],
    ]


@given(st.integers(0, 1000), st.integers(1, 16))
def test_grouped_and_shuffled_batches_hold_the_same_whole_comments(seed, count):
    lengths = np.random.default_rng(seed).integers(2, WINDOW + 1, 2000)
    grouped, shuffled = checkpoints.same_comments(lengths, count)
    assert sorted(grouped.ravel()) == sorted(shuffled.ravel()) == sorted(set(grouped.ravel()))
    assert lengths[grouped].max() < WINDOW
    assert np.ptp(lengths[grouped], axis=1).max() < 6


def test_transformers_grouped_by_length_is_the_first_peer_and_predicts_at_its_best(
    monkeypatch, comments, tiny_checkpoint
):
    monkeypatch.setattr(checkpoints, "comments", lambda *_: SimpleNamespace(train=Rows.of(comments, ["mood", "topic"])))
    setup = Setup(threads=torch.get_num_threads(), quick=True, backbone=tiny_checkpoint("bert"))
    monkeypatch.setattr(checkpoints, "timed", lambda loop, _: (None, abs(loop.keywords["batch_size"] - 8)))
    training, *_ = checkpoints.training_rows(setup)
    prediction, *_ = checkpoints.prediction_rows(setup)
    assert training.peer == "transformers, grouped by length"
    assert prediction.peer == "transformers, grouped by length, batches of 8"


@given(st.integers(0, 1000), st.integers(1, 4))
def test_no_comment_is_timed_twice_and_the_rounds_are_alike(seed, rounds):
    lengths = np.random.default_rng(seed).integers(2, WINDOW + 1, 2000)
    rows = checkpoints.distinct_comments(lengths, rounds, 256)
    assert len(set(rows.ravel())) == rounds * 256
    assert np.ptp(lengths[rows], axis=0).max() <= 1


def test_onnx_runtime_computes_the_same_encoder(comments, tiny_checkpoint):
    pytest.importorskip("onnxruntime")
    model, tokenizer = read_pretrained(tiny_checkpoint("bert"))
    texts = ["mast", "mast movie", comments[0][0]]
    found = OnnxEncoder(model, lambda texts: tokenizer(texts)["input_ids"], threads=1).summaries(texts, batch_size=2)
    expected = model(**tokenizer(texts, padding=True, return_tensors="pt"))[0][:, 0]
    np.testing.assert_allclose(found, expected.detach(), atol=0.3)


@given(st.integers(60, 25_000))
def test_capacity_is_a_load_that_was_tried_and_met_the_deadline(limit):
    tried = []
    found = serving.capacity(lambda rate: tried.append(rate) or (5 if rate <= limit else np.inf))
    assert limit / 1.07 < found <= limit
    assert found in tried
    assert len(tried) == 7


def test_a_server_that_is_always_late_has_no_capacity():
    assert serving.capacity(lambda rate: 21) == 0
