import json

import numpy as np
import pytest

import khichdi
from khichdi.cli import main
from khichdi.serving.schemas import Extras
from khichdi.serving.service import Service
from khichdi.tagging.unseen import by_script, scripts_learned
from khichdi.text import LATEST_TEXT_RULES

TEXT, TAGS = "please बहुत படம் 这部 𝐲𝐚𝐚𝐫", ["EN", "HI", "ta", "other", "HI"]


@pytest.fixture
def folder(tagger, tmp_path):
    tagger.save(tmp_path / "tagger")
    return tmp_path / "tagger"


def test_a_word_in_an_unseen_script_gets_its_language(folder):
    tagger = khichdi.load(folder)
    (words,) = tagger.tag([TEXT])
    assert [word.tag for word in words[:4]] == TAGS[:4]
    assert [word.confidence for word in words[1:4]] == [0.75] * 3
    assert words[4].confidence != 0.75  # fancy letters are Latin
    assert tagger.predict([TEXT.split()[:4]]) == [TAGS[:4]]
    assert tagger.score([TEXT.split()[:3]], [["EN", "HI", "TAM"]]) == 1
    assert tagger.predict_proba([["बहुत", "படம்"]])[0].tolist() == [[0.25, 0.75], [0.5, 0.5]]
    assert tagger.model_.tag_tokens([["बहुत", "படம்"]]) == [[1, None]]


def test_the_commands_and_the_server_agree(folder, invoke, tmp_path, monkeypatch):
    (raw := tmp_path / "raw.txt").write_text("बहुत படம் 这部\n", "utf-8")
    (tagged := tmp_path / "tagged.txt").write_text("बहुत\tHI\nபடம்\tHI\n这部\tOTH\n", "utf-8")
    assert [each["tag"] for each in Service.of(folder, "cpu").results([TEXT], Extras())[0]["words"]][:4] == TAGS[:4]
    assert list(json.loads(invoke(main, "lid", "stats", raw, "--tagger", folder, "--json")[1])["tags"]) == TAGS[1:4]
    (card,) = json.loads(invoke(main, "lid", "evaluate", folder, tagged, "--json")[1])["tasks"].values()
    assert (card["labels"], card["accuracy"]) == (["EN", "HI", "OTH"], pytest.approx(2 / 3))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert invoke(main, "lid", "tag", folder, raw)[0] == 0


def test_lid_tag_keeps_the_text_that_it_repairs(folder, invoke, tmp_path):
    garbled = "तू बुरा".encode().decode("latin-1")
    (raw := tmp_path / "raw.jsonl").write_text(json.dumps({"text": garbled}), "utf-8")
    line = json.loads(invoke(main, "lid", "tag", folder, raw)[1])
    assert line["text"] == garbled
    assert [(word["word"], word["start"]) for word in line["words"]] == list(
        zip(garbled.split(" "), [0, 7], strict=True)
    )


@pytest.mark.parametrize(
    ("tags", "script", "tag"),
    [
        (["Eng", "Hin"], "Devanagari", "Hin"),
        (["EN", "MR", "NE"], "Devanagari", "MR"),
        (["EN", "NE"], "Devanagari", "hi"),
        (["HI", "OTH"], "Latin", "OTH"),
    ],
)
def test_tags_are_known_by_their_usual_spellings(tags, script, tag):
    every, probabilities = by_script(np.zeros((1, len(tags)), np.float32), tags, {script: [0]})
    assert (every[probabilities.argmax()], probabilities.sum()) == (tag, pytest.approx(1))


def test_a_stray_word_does_not_teach_its_script():
    assert scripts_learned(["yaar"] * 2000 + ["बहुत"] * 5 + ["нет", "42", "😂"], LATEST_TEXT_RULES) == [
        "Devanagari",
        "Latin",
    ]


def test_a_taggers_own_tag_for_other_words_comes_before_a_new_one():
    tags, probabilities = by_script(np.full((2, 3), 1 / 3), ["Eng", "Hin", "O"], {"Arabic": [0], "Devanagari": [1]})
    assert (tags, probabilities.argmax(1).tolist()) == (["Eng", "Hin", "O"], [2, 1])
