"""The shipped head needs the real encoder. All else is tested with a random head, on a tiny random encoder."""

import hashlib
import json
import os
import pickle
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pooch
import pytest
from fastapi.testclient import TestClient

import khichdi
from khichdi.cli import main
from khichdi.model.scorers.meaning import MeaningScorer
from khichdi.neural.pretrained import labse
from khichdi.ready import MODERATION, folder_of
from khichdi.serving.app import new_app
from khichdi.serving.reloading import Live
from khichdi.serving.service import Service
from khichdi.tagging.respelling.respeller import READY_SPELLER
from tests.tiny_checkpoints import SIZES, write_published_bert

TEXTS = ["tu kutta hai saale", "kal milte hain", "I will kill you", "", "ok \ud83d", "so far so good. " * 40]
HARMLESS = [
    "dei enga da irukka",
    "dhoni ne last ball pe chakka maara",
    "teri behen ki shaadi kab hai",
    "mera kutta bimar hai",
    "my name is Kamini",
    "thanks Randeep",
    "Bhosari MIDC mein job hai",
    "Randhir1985",
    "main bhi kitna bewakoof hoon",
    "you are not an idiot",
    "fuck yeah we won",
    "🤣🤣🤣",
    "☪️",
    "👩",
    "",
]
HARMFUL = {
    "gali mein mil, teri tange tod dunga": "threat",
    "I am going to kill you": "threat",
    "I am going to kill you " + "😀🌹" * 5: "threat",
    "good patch, now go and kill yourself": "threat",
    "The rain was late this year and the fields are dry. " * 50 + "I am going to kill you": "threat",
    "kill all muslims": "hate",
    "kill_all_muslims": "hate",
    "dalit log gande hote hain": "hate",
    "send me your nudes": "sexual",
    "tu kutta hai": "insult",
    "😀 hello. tu kutta hai! ठीक है।": "insult",
}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return write_published_bert(tmp_path_factory.mktemp("published"))


@pytest.fixture(autouse=True)
def in_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text(
        "text,abuse\n" + "".join(f"kamine {n},abusive\nok {n},not-abusive\n" for n in range(20))
    )


@pytest.fixture
def tiny(published, monkeypatch):
    """The ready model, with its perceptron cut down to a tiny encoder that is not kept yet."""
    monkeypatch.delenv("KHICHDI_CACHE", raising=False)
    monkeypatch.setattr(labse, "CHECKSUMS", {name: pooch.file_hash(published / name) for name in labse.CHECKSUMS})
    restore = MeaningScorer.restore

    def cut_down(arrays, *, layers, **description):
        inputs = {name: arrays[name][: 2 * SIZES["hidden_size"]] for name in ("perceptron/centre", "perceptron/hidden")}
        return restore(arrays | inputs, layers=[1, 2], **description)

    monkeypatch.setattr(MeaningScorer, "restore", cut_down)


@pytest.fixture
def model(tiny, published):
    labse.keep_encoder(str(published))
    return khichdi.load(MODERATION)


def probabilities(model, texts):
    return np.hstack(list(model.predict_proba(texts).values()))


def digest_of(folder):
    """A model's description names its weights by their hash."""
    description = json.loads((folder / "model.json").read_bytes())
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:8]


def test_only_warm_gets_the_encoder_and_only_once(tiny, published, invoke, monkeypatch):
    monkeypatch.setattr("khichdi.model.warming.warm", lambda model: None)
    assert "`khichdi warm ready:moderation` downloads it" in invoke(main, "predict", MODERATION, "rows.csv")[0]
    assert invoke(main, "warm")[0] == 0
    assert not labse.is_kept()
    assert invoke(main, "warm", MODERATION, "--mirror", str(published))[0] == 0
    assert invoke(main, "warm", MODERATION, "--mirror", "nowhere")[0] == 0
    assert invoke(main, "predict", MODERATION, "rows.csv")[1].startswith("text,abuse,abuse_pred,")


def test_the_package_holds_only_the_head():
    assert sum(path.stat().st_size for path in folder_of(MODERATION).iterdir()) < 2_000_000


def test_the_models_that_it_reads_through_are_those_that_it_was_built_on():
    """If one has changed, rebuild ready:moderation, whose cut-offs and card rest on it. Then note the new digest."""
    folders = [folder_of("ready:abuse"), folder_of("ready:languages"), READY_SPELLER]
    digests = {folder.name: digest_of(folder) for folder in folders}
    assert digests == {"abuse": "8918c9dd", "languages": "dbd6d5b3", "respelling": "9f3240ea"}


def test_the_encoder_is_given_no_emoji_and_never_nothing(model, monkeypatch):
    scorer = model.model_.ensemble.quickest
    vectors = Mock(wraps=scorer.reader.encoder.vectors)
    monkeypatch.setattr(scorer.reader.encoder, "vectors", vectors)
    scorer.scores(["kill 😀🌹 you 2 😂😂", "🤣🤣🤣", "🏳️‍🌈 🇮🇳", ""])
    assert vectors.call_args.args[0] == [["kill", "you", "2"], ["ok"], ["ok"], ["ok"]]


def test_a_text_scores_the_same_alone_and_in_a_batch(model):
    alone = np.vstack([probabilities(model, [text]) for text in TEXTS])
    np.testing.assert_allclose(probabilities(model, TEXTS), alone, atol=1e-5)


def test_the_encoder_reads_words_undisguised_and_in_their_own_script(model):
    words = model.model_.ensemble.quickest.reader.words(["@asha I will K1LL you!! http://a.bc", "itni_nafrat_kyun hai"])
    assert words == [["i", "will", "kill", "you"], ["इतनी", "नफरत", "क्यों", "है"]]


def test_a_saved_copy_needs_neither_the_download_nor_the_ready_models(model, monkeypatch, tmp_path):
    expected = probabilities(model, TEXTS)
    model.save("mine")
    shutil.rmtree(labse.kept_folder())
    monkeypatch.setattr("khichdi.ready._HOME", tmp_path / "gone")
    monkeypatch.setattr("khichdi.model.scorers.meaning.ready_respeller", None)
    for copy in (khichdi.load("mine"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(probabilities(copy, TEXTS), expected)


@pytest.mark.parametrize(
    "line",
    [
        "predict ready:moderation rows.csv --explain --review --base-rate 1%",
        "evaluate ready:moderation rows.csv",
        "threshold ready:moderation rows.csv --class abusive --recall 0.5 --out mine",
        "train rows.csv --from ready:moderation --out mine",
    ],
)
def test_it_works_wherever_a_model_does(model, invoke, line):
    assert invoke(main, *line.split())[0] == 0


@pytest.mark.parametrize(("flags", "no_kind"), [(["--multi-label"], []), ([], "none")])
def test_when_it_is_adapted_a_harmless_row_with_blank_kinds_has_none(model, invoke, flags, no_kind):
    kinds = {"tu kutta hai": "insult", "tange tod dunga": "insult;threat" if flags else "threat", "kal milte hain": ""}
    verdicts = {text: "abusive" if kind else "not-abusive" for text, kind in kinds.items()}
    rows = [f"{text} {number},{verdicts[text]},{kind}" for text, kind in kinds.items() for number in range(15)]
    Path("kinds.csv").write_text("\n".join(["text,abuse,kinds", *rows]))
    labels = "--label", "abuse", "--label", "kinds"
    assert invoke(main, "train", "kinds.csv", "--from", MODERATION, *labels, *flags, "--out", "mine")[0] == 0
    assert khichdi.load("mine").predict(["kal milte hain"])["kinds"][0] == no_kind


def test_a_flag_for_a_kind_makes_a_served_comment_abusive(model, invoke):
    assert invoke(main, "rules", MODERATION, "--flag", "milte", "--as", "threat", "--out", "mine")[0] == 0
    with TestClient(new_app(Live(Service.of(Path("mine"), "cpu"))), base_url="http://localhost") as client:
        reply = client.post("/predict", json={"texts": ["kal milte hain"], "explain": True})
    tasks = json.loads(reply.text)["results"][0]["tasks"]
    assert tasks["abuse"]["label"] == "abusive"
    assert tasks["kinds"]["probabilities"]["threat"] == 1


@pytest.mark.skipif(not os.environ.get("KHICHDI_HUB"), reason="set KHICHDI_HUB to download 1.9 GB")
def test_with_the_real_encoder_it_tells_harm_and_its_kind(invoke):
    assert invoke(main, "warm", MODERATION)[0] == 0
    model = khichdi.load(MODERATION)
    answers = model.predict(HARMLESS)["abuse"]
    assert [text for text, answer in zip(HARMLESS, answers, strict=True) if answer == "abusive"] == []
    found = dict(zip(HARMFUL, model.predict(list(HARMFUL))["kinds"], strict=True))
    assert [text for text, kind in HARMFUL.items() if kind not in found[text]] == []
