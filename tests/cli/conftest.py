import io
import json
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout

import numpy as np
import pandas as pd
import pytest

from khichdi.cli import app, main


@pytest.fixture(scope="session")
def trained(comments, tmp_path_factory):
    """A folder that holds train.csv and the fast model `model` trained on it, and what training printed."""
    folder, printed = tmp_path_factory.mktemp("trained"), io.StringIO()
    pd.DataFrame(comments, columns=["Remark", "Mood", "topic"]).to_csv(folder / "train.csv", index=False)
    with chdir(folder), redirect_stdout(printed), redirect_stderr(printed):
        line = "train train.csv --label mood --label topic --preset fast --out model"
        app(line.split(), standalone_mode=False)
    return folder, printed.getvalue()


@pytest.fixture
def khichdi_command(invoke, trained, tmp_path, monkeypatch):
    """Runs in a copy of that folder."""

    def run(line, fails=False):
        code, printed, notes = invoke(main, *line.split())
        assert bool(code) == fails, code
        return code if fails else printed + notes * ("--json" not in line and not line.startswith("predict"))

    folder, run.training = trained
    monkeypatch.chdir(shutil.copytree(folder, tmp_path, dirs_exist_ok=True))
    return run


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr("khichdi.fit.backbones._LEAST_STEPS", 0)


@pytest.fixture
def gold(khichdi_command, comments):
    """gold.csv, in which the last 20 moods are not those that the model learned."""
    frame = pd.DataFrame(
        [(f"{text} bro", *labels) for text, *labels in comments[:80]], columns=["text", "Mood", "topic"]
    )
    frame.loc[60:, "Mood"] = frame.Mood[60:].map({"bad": "good", "good": "bad"})
    frame.insert(0, "id", range(100, 180))
    frame.to_csv("gold.csv", index=False)
    return frame


@pytest.fixture
def scored(khichdi_command):
    return lambda line: json.loads(khichdi_command(f"{line} --json"))["tasks"]


@pytest.fixture
def answers(gold):
    """Wrong on the first 8 rows."""
    return gold.assign(answer=np.where(gold.index < 8, gold.Mood.map({"bad": "good", "good": "bad"}), gold.Mood))


@pytest.fixture
def dev_file(khichdi_command, comments):
    """New rows. Half of the bad ones lack their marking word, so to catch them all flags most good ones."""
    rows = [(f"{text} new", mood) for text, mood, _ in comments]
    rows += [(f"kal mast {at}", "bad") for at in range(40)]
    pd.DataFrame(rows, columns=["text", "mood"]).to_csv("dev.csv", index=False)


@pytest.fixture
def label_sets(comments, khichdi_command):
    """sets.csv, whose tags are rude for a bad mood and film for that topic, and the model `several` of it."""
    table = pd.DataFrame(comments, columns=["text", "mood", "topic"])
    tags = (["rude"] * (mood == "bad") + ["film"] * (topic == "film") for _, mood, topic in comments)
    table["tags"] = [",".join(labels[:: 1 if at % 2 else -1]) or "none" for at, labels in enumerate(tags)]
    table.to_csv("sets.csv", index=False)
    options = "--preset fast --multi-label --out several"
    table.attrs["printed"] = khichdi_command(f"train sets.csv --label tags --label topic --dev sets.csv {options}")
    return table
