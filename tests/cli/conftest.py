import io
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout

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
