"""Work that the release began goes on from where it stopped.

Commits 248b2cc and 28f634f each wrote a search and a checkpoint, from made-up rows. They are never regenerated.
"""

import csv
import json
import shutil

import pytest
import torch

import khichdi
from khichdi.cli import main


@pytest.mark.parametrize("release", ["released", "released-2"])
def test_a_search_goes_on_from_its_trials(invoke, fixtures, released, tmp_path, release):
    folder = shutil.copytree(fixtures / release / "models" / "tuned", tmp_path / "tuned")
    earlier = json.loads((folder / "khichdi-search.json").read_bytes())["trials"]["linear"]
    options = "--label", "mood", "--preset", "fast", "--minutes", 0, "--out", folder
    code, _, notes = invoke(main, "tune", released / "comments.csv", *options)
    assert code == 0
    assert f"Going on from {len(earlier)} earlier trials" in notes


@pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"),
    reason="the checkpoint's name hashes a new head's random weights, whose last bits depend on fused multiply-add",
)
@pytest.mark.filterwarnings("ignore:.*one class only")
@pytest.mark.parametrize(("release", "precision"), [("released", "auto"), ("released-2", "float32")])
def test_an_interrupted_fit_goes_on_from_its_checkpoint(
    fixtures, released, tmp_path, monkeypatch, capsys, release, precision
):
    folder = shutil.copytree(fixtures / release / "interrupted", tmp_path / "interrupted")
    with (released / "comments.csv").open(encoding="utf-8", newline="") as file:
        texts, moods = zip(*((row["text"], row["mood"]) for row in csv.DictReader(file)), strict=True)
    monkeypatch.chdir(released)  # the checkpoint's name hashes the backbone's, as it was given
    classifier = khichdi.Classifier(backbone="tiny-bert", epochs=2, rate=0.01, precision=precision, device="cpu")
    classifier.fit(texts, moods, checkpoints=folder)
    assert "Going on from a checkpoint at step 7 of 10" in capsys.readouterr().err
