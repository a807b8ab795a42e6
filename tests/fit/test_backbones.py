import shutil
from itertools import cycle
from typing import get_args

import numpy as np
import pytest
import torch
from sklearn.base import clone

import khichdi
from khichdi import Classifier, InputError
from khichdi.settings import FromScratch, Loss, Sharing
from tests.tiny_checkpoints import CONFIGS, write_character_bert

ODD_TEXTS = ["", "  ", "ok \ud83d", "</s> [CLS] <pad>", "mast khana", "kal yam " * 200]
QUICKLY = {"rate": 4e-3, "epochs": 8, "batch_size": 16, "device": "cpu"}
FAMILIES = [*get_args(FromScratch), *CONFIGS, "character-bert"]


@pytest.fixture(scope="module")
def rows(comments):
    """Without the filler words, which random checkpoints would take long to see past."""
    texts, moods, topics = zip(*comments, strict=True)
    texts = [" ".join(word for word in text.split() if len(word) != 3) for text in texts]
    return texts, {"mood": [None] * 20 + list(moods[20:]), "topic": topics}


@pytest.fixture
def backbone(request, tiny_checkpoint, tmp_path):
    """A name, or a folder that the test may delete."""
    if request.param in get_args(FromScratch):
        return request.param
    if request.param == "character-bert":
        write_character_bert(tmp_path / "checkpoint")
        return tmp_path / "checkpoint"
    return shutil.copytree(tiny_checkpoint(request.param), tmp_path / "checkpoint")


@pytest.mark.parametrize(("backbone", "sharing"), list(zip(FAMILIES, cycle(get_args(Sharing)))), indirect=["backbone"])
def test_every_encoder_learns_and_is_saved_whole(rows, tmp_path, backbone, sharing):
    is_character_bert = (tmp_path / "checkpoint/pytorch_model.bin").exists()  # a random CNN is slow to tell words apart
    model = Classifier(
        backbone=backbone, sharing=sharing, **QUICKLY | {"epochs": 16} if is_character_bert else QUICKLY
    ).fit(*rows)
    assert min(model.held_out_score_.values()) > 0.8
    together = model.predict_proba(ODD_TEXTS)["topic"]
    np.testing.assert_allclose(together, [model.predict_proba([text])["topic"][0] for text in ODD_TEXTS], atol=1e-5)
    model.save(tmp_path / "model")
    shutil.rmtree(tmp_path / "checkpoint", ignore_errors=True)
    state, loaded = torch.get_rng_state(), khichdi.load(tmp_path / "model")
    assert np.array_equal(loaded.predict_proba(ODD_TEXTS)["topic"], together)
    assert (loaded.sharing, loaded.backbone) == (sharing, str(backbone))
    assert loaded.predict([])["mood"].shape == (0,)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.filterwarnings("ignore:.*one class only")
def test_bfloat16_learns_too_and_float32_turns_it_off(rows, tiny_checkpoint, monkeypatch):
    def fit(precision, epochs=1):
        options = QUICKLY | {"precision": precision, "epochs": epochs}
        return Classifier(backbone=tiny_checkpoint("bert"), **options).fit(*rows)

    def scores(model):
        return model.model_.ensemble.scorers[-1].scores(ODD_TEXTS)

    plain = fit("auto")
    monkeypatch.setattr("khichdi.neural.training.sharing._LEAST_BFLOAT16_DIM", 0)
    monkeypatch.setattr("khichdi.runtime.devices.has_bfloat16", lambda device: True)
    assert min(fit("auto", epochs=8).held_out_score_.values()) > 0.8
    assert not np.array_equal(scores(fit("auto")), scores(plain))
    assert np.array_equal(scores(fit("float32")), scores(plain))


@pytest.mark.parametrize(
    ("loss", "backbone"),  # each loss from scratch, and with a checkpoint
    [pair for two in (["compact", "bilstm"], ["distilbert", "xlnet"]) for pair in zip(get_args(Loss)[1:], cycle(two))],
    indirect=["backbone"],
)
def test_every_loss_learns_two_classes_and_three(rows, backbone, loss):
    model = Classifier(backbone=backbone, loss=loss, **QUICKLY).fit(*rows)
    assert min(model.held_out_score_.values()) > 0.8


@pytest.fixture(scope="module")
def bert(rows, tiny_checkpoint):
    model = Classifier(backbone=tiny_checkpoint("bert"), rate=4e-3, device="cpu")
    return model.fit(rows[0], rows[1]["mood"], dev=(["mast", "zebra idiot", "goal"], ["good", "bad", "other"]))


def test_pieces_unseen_in_training_keep_their_pretrained_vectors(bert):
    from safetensors.torch import load_file

    table = load_file(f"{bert.backbone}/model.safetensors")["embeddings.word_embeddings.weight"]
    network = bert.model_.ensemble.scorers[-1].groups[0][0]
    batch = network.pack(network.embedder.encode([["z", "idiot"]]))
    moved = (network.embedder(batch) - table[batch.pieces]).abs().amax(1) > 1e-3
    assert moved.tolist() == [True, False, True, True]


def test_disguises_and_the_end_of_a_long_text_are_read(bert):
    disguises = ["𝐢𝐝𝐢𝐨𝐭", "id\u200biot", "IDIOOOOT"]
    np.testing.assert_allclose(bert.predict_proba(disguises), bert.predict_proba(["idiot"] * 3), atol=1e-6)
    insult, praise = bert.predict_proba(["kal yam nar " * 1000 + word for word in ("idiot", "mast")])
    assert insult[0] > praise[0]


def test_dev_rows_are_not_trained_on(bert, rows):
    other = clone(bert).fit(rows[0], rows[1]["mood"], dev=(["zebra", "idiot"], ["good", "good"]))
    assert np.array_equal(*(each.model_.ensemble.scorers[-1].scores(["zebra idiot"]) for each in (bert, other)))


def test_a_cut_text_and_unknown_words_are_reported(rows, tiny_checkpoint):
    texts = [f"{text} படம் " * (1 + 20 * (at < 30)) for at, text in enumerate(rows[0])]
    with pytest.warns(UserWarning, match=".") as caught:
        Classifier(backbone=tiny_checkpoint("bert"), epochs=1, device="cpu").fit(texts, rows[1]["topic"])
    assert "unknown pieces, such as 'படம்'" in str(caught[0].message)
    assert "to 32 pieces" in str(caught[1].message)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"loss": "mse"}, "loss must be one of"),
        ({"sharing": None}, "sharing must be one of"),
        ({"epochs": 1.5}, "whole number from 1"),
        ({"rate": float("nan")}, "rate must be from"),
        ({"penalty": None}, "penalty must be from"),
        ({"backbone": 3}, "hub name"),
        ({"task_weights": [1, -1]}, "positive number"),
        ({"task_weights": "learned"}, "'uncertainty'"),
        ({"task_weights": [1]}, "each of mood, topic"),
        ({"task_weights": {"mood": 1, "other": 1}}, "each of mood, topic"),
        ({"preset": "fast", "loss": "hinge"}, "no use for loss"),
    ],
)
def test_mistakes_are_named(rows, parameters, cause):
    with pytest.raises(InputError, match=cause):
        Classifier(**parameters).fit(*rows)


def test_a_rare_class_is_trained_on_and_an_unused_option_is_noted(rows):
    labels = [*map(str, range(10)), *rows[1]["topic"][10:]]
    with pytest.warns(UserWarning, match=".") as caught:
        Classifier(backbone="compact", focal_gamma=3, epochs=1, device="cpu").fit(rows[0], labels)
    assert "it is for the focal loss" in str(caught[0].message)
    assert "'0' (1)" in str(caught[1].message)
    assert "(0)" not in str(caught[1].message)


def test_dev_rows_that_lack_a_task_are_refused(rows):
    with pytest.raises(InputError, match="topic labels"):
        Classifier(backbone="compact").fit(*rows, dev=(["mast"], {"mood": ["good"]}))
