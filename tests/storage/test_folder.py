import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import khichdi
from khichdi import InputError
from khichdi.text.sounds import sound_keys
from khichdi.text.tokens import sentences_of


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
    model.model_.ensemble.scorers[-1].groups[0][0].head[0].output.bias.data += 1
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


@pytest.fixture(scope="module")
def every_part(tmp_path_factory):
    """Folders in today's format that between them hold every kind of part."""
    folder = tmp_path_factory.mktemp("parts")
    for name in ("default", "from-default", "tags", "threshold", "word-model", "backbone", "tagger"):
        khichdi.load(Path(__file__).parents[1] / "fixtures/released/models" / name).save(folder / name)
    return folder


def objects_in(value, key=None):
    """Every JSON object whose keys are the format's own, and not a user's words or another program's settings."""
    if isinstance(value, dict) and key not in ("glossary", "settings", "shares", "rated_classes"):
        yield from [value] * (key != "thresholds")
        for name, inner in value.items():
            yield from objects_in(inner, name)
    for inner in value if isinstance(value, list) else []:
        yield from objects_in(inner)


@pytest.mark.parametrize("name", ["from-default", "tags", "threshold", "word-model", "backbone", "tagger"])
def test_an_unknown_key_kind_or_text_rules_anywhere_means_a_newer_version(every_part, tmp_path, name):
    folder = shutil.copytree(every_part / name, tmp_path / name)
    description = json.loads((folder / "model.json").read_bytes())
    for part in list(objects_in(description)):
        known = dict(part)
        for key, value in {"future": {}, **{key: 99 for key in ("kind", "text_rules") if key in known}}.items():
            part[key] = value
            (folder / "model.json").write_text(json.dumps(description))
            with pytest.raises(InputError, match="newer version"):
                khichdi.load(folder)
            part.clear()
            part.update(known)


def test_the_order_of_the_scorers_changes_nothing(every_part, tmp_path):
    folder = shutil.copytree(every_part / "default", tmp_path / "model")
    scorers = json.loads((folder / "model.json").read_bytes())["scorers"]
    assert {kind: each["text_rules"] for kind, each in scorers.items()} == {"ngrams": 1, "networks": 1}
    edit(folder, scorers=dict(reversed(scorers.items())))
    assert np.array_equal(
        *(khichdi.load(each).predict_proba(["mast", "बुरा"]) for each in (folder, every_part / "default"))
    )


@pytest.mark.parametrize("name", ["default-v2", "labels-v2", "tagger-v2"])
def test_folders_of_format_2_give_their_stored_scores(fixtures, name):
    model, expected = khichdi.load(fixtures / name), json.loads((fixtures / "scores-v2.json").read_bytes())
    found = model.predict_proba([expected["words"]])[0] if "tagger" in name else model.predict_proba(expected["texts"])
    np.testing.assert_allclose(found, expected[name], atol=2e-5)


def test_the_second_text_rules_stay_as_they_are(fixtures):
    expected = json.loads((fixtures / "scores-v2.json").read_bytes())
    sentences = sentences_of(expected["texts"], text_rules=2)
    assert sentences == expected["tokens"]
    assert list(map(sound_keys, sentences)) == expected["keys"]
