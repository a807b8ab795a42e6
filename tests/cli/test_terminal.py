"""Users' text does nothing to a terminal, in results or in messages."""

import json
import sys
from pathlib import Path

import pytest

from khichdi.runtime.console import printable

HOSTILE = "mast \x1b[2J \u202e \x9b0m \r idiot"
OBEYED = set("\x1b\u202e\x9b")


@pytest.fixture
def predicted(khichdi_command):
    Path("a.jsonl").write_text(json.dumps({"Remark": HOSTILE}))
    return lambda options="": khichdi_command(f"predict model a.jsonl {options}")


def test_a_terminal_is_shown_escapes(predicted, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert r"mast \u001b[2J \u202e \u009b0m \u000d idiot" in predicted()
    printed = predicted("--out-format jsonl")
    assert OBEYED.isdisjoint(printed)
    assert json.loads(printed)["Remark"] == HOSTILE


def test_a_pipe_gets_the_text_as_it_is(predicted):
    assert HOSTILE in predicted()


def test_a_message_that_quotes_a_file_is_one_harmless_line(khichdi_command):
    message = khichdi_command("predict model \x1b[2J\u202e.csv", fails=True)
    assert message.startswith("error:  [2J .csv")


def test_the_joiners_of_indic_words_and_emoji_stay():
    assert printable("ಫ್ಯಾನ್\u200cಗಳು 🤦\u200d♂\u2066") == "ಫ್ಯಾನ್\u200cಗಳು 🤦\u200d♂ "
