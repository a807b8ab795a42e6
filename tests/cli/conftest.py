import pandas as pd
import pytest

from khichdi.cli import main


@pytest.fixture
def khichdi_command(invoke, comments, tmp_path, monkeypatch):
    """Runs in a folder that holds train.csv and the fast model `model` trained on it."""

    def run(line, fails=False):
        code, printed, notes = invoke(main, *line.split())
        assert bool(code) == fails, code
        return code if fails else printed + notes * ("--json" not in line and not line.startswith("predict"))

    monkeypatch.chdir(tmp_path)
    pd.DataFrame(comments, columns=["Remark", "Mood", "topic"]).to_csv("train.csv", index=False)
    run.training = run("train train.csv --label mood --label topic --preset fast --out model")
    return run
