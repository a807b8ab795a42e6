import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import khichdi
from khichdi import InputError


@pytest.fixture
def folder(fixtures, tmp_path):
    return shutil.copytree(fixtures / "word-model-v1", tmp_path / "model")


def edit(folder, **changes):
    description = json.loads((folder / "model.json").read_bytes())
    (folder / "model.json").write_text(json.dumps(description | changes))


@pytest.mark.parametrize(
    "name", ["word-model-v1", "fast-v1", "default-v1", "backbone-v1", "characters-v1", "adapter-tags-v1", "adapted-v1"]
)
def test_stored_models_give_their_stored_scores(fixtures, name):
    model, expected = khichdi.load(fixtures / name), json.loads((fixtures / "scores.json").read_bytes())[name]
    assert model.classes_.tolist() == expected["labels"]
    np.testing.assert_allclose(model.predict_proba(expected["texts"]), expected["probabilities"], atol=1e-5)


def test_a_stored_tagger_gives_its_stored_scores(fixtures):
    tagger, expected = (
        khichdi.load(fixtures / "tagger-v1"),
        json.loads((fixtures / "scores.json").read_bytes())["tagger-v1"],
    )
    assert tagger.classes_.tolist() == expected["labels"]
    np.testing.assert_allclose(tagger.predict_proba([expected["texts"]])[0], expected["probabilities"], atol=1e-5)


def test_a_stored_threshold_is_applied(fixtures, tmp_path):
    folder = shutil.copytree(fixtures / "fast-v1", tmp_path / "with-threshold")
    edit(folder, thresholds={"label": {"label": 0, "least": 0.0, "doubtful_from": 0.0, "doubtful_to": 1.0}})
    model = khichdi.load(folder)
    assert (model.predict(["mast"]).tolist(), model.review(["mast"])) == (["bad"], ["doubtful"])


def test_saving_again_changes_nothing(folder, tmp_path):
    model = khichdi.load(folder)
    model.save(tmp_path / "copy")
    assert np.array_equal(khichdi.load(tmp_path / "copy").predict_proba(["बुरा"]), model.predict_proba(["बुरा"]))


@pytest.mark.parametrize("renames_allowed", [0, 1])
def test_an_interrupted_save_leaves_the_old_model(folder, monkeypatch, renames_allowed):
    model = khichdi.load(folder)
    before = model.predict_proba(["बुरा"])
    model.network.head.output.bias.data += 1
    renames, rename = [], Path.replace

    def interrupted(source, target):
        if len(renames) == renames_allowed:
            raise KeyboardInterrupt
        renames.append(rename(source, target))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            model.save(folder)
    assert np.array_equal(khichdi.load(folder).predict_proba(["बुरा"]), before)
    model.save(folder)
    assert len(list(folder.iterdir())) == 2


def test_a_folder_of_other_files_is_never_written_to(folder, tmp_path):
    with pytest.raises(InputError, match="no khichdi model"):
        khichdi.load(folder).save(tmp_path)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda folder: edit(folder, version=99), "upgrade"),
        (lambda folder: edit(folder, kind="future"), "upgrade"),
        (lambda folder: edit(folder, encoder={}), "damaged"),
        (lambda folder: edit(folder, weights="../elsewhere"), "damaged"),
        (lambda folder: (folder / "model.json").write_text("{"), "not JSON"),
        (lambda folder: (folder / "model.json").unlink(), "not a model folder"),
        (lambda folder: next(folder.glob("weights*")).write_bytes(b"cut"), "checksum"),
        (lambda folder: next(folder.glob("weights*")).unlink(), "missing"),
    ],
)
def test_a_damaged_or_newer_folder_is_named(folder, harm, cause):
    harm(folder)
    with pytest.raises(InputError, match=cause):
        khichdi.load(folder)
