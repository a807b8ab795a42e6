"""No file of a model folder spells out a rare word or a long number of the rows that it was trained on."""

import csv
import json
import shutil

import numpy as np
import pytest

import khichdi
from khichdi.cli import main
from khichdi.model.bridge import Bridge

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ONCE, IN_FOUR_ROWS, REPEATED, COPIED, UNLABELLED = "zorvaxu", "quibfex", "झिंगुरपुर", "wumplotz", "jyxolith"
AUTHOR = "vexmorq"
NUMBERS = ["9876501234", "९१२३४०५६७८", "9123405678"]  # the last is how the text rules read the second
OF_OLD_MODELS = ["bahut", "harami"]  # which the released tagger and the released default model spell out
WORDS = [ONCE, IN_FOUR_ROWS, REPEATED, COPIED, UNLABELLED, AUTHOR, *OF_OLD_MODELS]
SECRETS = [*WORDS, *NUMBERS, *(f'"{secret[:4]}"' for secret in WORDS + NUMBERS)]  # the last as n-grams in a list

SMALL = "--settings dim=32 --epochs 1"


def spellings(secret):
    yield from (secret.encode(encoding) for encoding in ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
    yield json.dumps(secret)[1:-1].replace('\\"', '"').encode()


def leaks(folder):
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert files
    return [
        (name, secret)
        for name, content in files.items()
        for secret in SECRETS
        if any(spelling in content for spelling in spellings(secret))
    ]


@pytest.fixture(scope="module")
def rows(comments):
    """Texts and their moods."""
    planted = [ONCE, *[IN_FOUR_ROWS] * 4, f"{REPEATED} " * 30, *[f"call {NUMBERS[0]} {NUMBERS[1]}"] * 8]
    rows = [(text, mood) for text, mood, _ in comments[:80]]
    rows += [(f"{text} {secret}", mood) for (text, mood, _), secret in zip(comments[80:], planted, strict=False)]
    return rows + [(f"{COPIED} bakwas movie{ending}", "bad") for ending in ["", "", "", "!", " 😂", " 2"]]


@pytest.fixture
def files(rows, comments, fixtures, tmp_path, monkeypatch):
    """Writes the inputs, and runs beside them."""
    monkeypatch.chdir(tmp_path)
    for name, part in [("train.csv", rows), ("dev.csv", rows[::3])]:
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            authors = [AUTHOR, NUMBERS[0], *"abcdefgh"]
            body = [(text, mood, authors[at % len(authors)]) for at, (text, mood) in enumerate(part)]
            csv.writer(file).writerows([("text", "label", "who"), *body])
    raw = [f"{text} yaar" for text, *_ in comments] + [text for text, _ in rows] + [f"mast {UNLABELLED} goal"] * 6
    (tmp_path / "raw.txt").write_text("\n".join(raw), encoding="utf-8")
    sentences = ["".join(f"{word}\t{tag_of(word)}\n" for word in text.split()) for text, _ in rows]
    (tmp_path / "tagged.conll").write_text("\n".join(sentences), encoding="utf-8")
    for name in ("default", "tagger", "from-default"):
        shutil.copytree(fixtures / "released-2" / "models" / name, f"old-{name}")


def tag_of(word):
    return "EN" if word.isascii() else "HI"


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "command",
    [
        "train train.csv --preset fast --dev dev.csv --group who",
        f"train train.csv --unlabelled raw.txt {SMALL}",
        f"train train.csv --backbone compact --tagger old-tagger {SMALL}",
        "train train.csv --self-train --unlabelled raw.txt",
        "train train.csv --from old-default --unlabelled raw.txt",
        "train train.csv --from old-from-default",
        "tune train.csv --preset fast --minutes 0",
        "distil old-default --unlabelled raw.txt --student fast",
        "distil old-default --unlabelled raw.txt --student compact",
        "lid train tagged.conll --epochs 1",
    ],
)
def test_a_command_leaves_no_secret(invoke, tmp_path, monkeypatch, command):
    monkeypatch.setattr("khichdi.reports.report.Report.figure", lambda *_: None)  # slow, and has no text
    assert invoke(main, *command.split(), "--out", "model")[0] == 0
    assert leaks(tmp_path / "model") == []


@pytest.mark.parametrize("backbone", ["compact", "attention", "lstm", "bilstm", "characters", "pretrained"])
def test_a_backbone_leaves_no_secret_in_its_checkpoints_or_its_folder(rows, tiny_checkpoint, tmp_path, backbone):
    backbone = tiny_checkpoint("bert") if backbone == "pretrained" else backbone
    classifier = khichdi.Classifier(backbone=backbone, epochs=1, settings={"dim": 32}, device="cpu")
    classifier.fit(*zip(*rows, strict=True), checkpoints=tmp_path)
    assert leaks(tmp_path) == []
    classifier.save(tmp_path)
    assert leaks(tmp_path) == []


def test_a_tagger_still_knows_a_word_that_it_does_not_spell(rows, tmp_path):
    sentences = [text.split() for text, _ in rows]
    tags = [["NAME" if word == IN_FOUR_ROWS else tag_of(word) for word in sentence] for sentence in sentences]
    khichdi.Tagger(device="cpu").fit(sentences, tags).save(tmp_path)
    assert leaks(tmp_path) == []
    assert khichdi.load(tmp_path).predict([["movie", IN_FOUR_ROWS, "बुरा"]]) == [["EN", "NAME", "HI"]]


def test_hashing_changes_no_probability_and_leaves_the_frequent_words(rows, tmp_path, monkeypatch):
    texts, moods = zip(*rows, strict=True)
    classifier = khichdi.Classifier(backbone="attention", epochs=2, settings={"dim": 32}, device="cpu")
    classifier.fit(texts, moods).save(tmp_path)
    assert {"bakwas", "बुरा"} <= set(classifier.model_.ensemble.words)
    monkeypatch.setattr("khichdi.fit.trainers.networks.conceal", lambda *_: None)
    texts_and_disguises = [*texts, "quib.fex movie", "w u m p l o t z"]
    spelled = classifier.fit(texts, moods).predict_proba(texts_and_disguises)
    assert np.array_equal(khichdi.load(tmp_path).predict_proba(texts_and_disguises), spelled)


@pytest.mark.parametrize("name", ["default", "tags"])
def test_an_old_model_answers_alike_with_its_words_hashed(fixtures, rows, tmp_path, name):
    old, texts = khichdi.load(fixtures / "released-2" / "models" / name), [text for text, _ in rows] + OF_OLD_MODELS
    Bridge.for_words(old.model_, []).model.save(tmp_path)
    assert leaks(tmp_path) == []
    assert np.array_equal(khichdi.load(tmp_path).predict_proba(texts), old.predict_proba(texts))
    assert "harami" in old.model_.ensemble.words
