import json
import re
import shutil
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

import khichdi
from khichdi.data.public.splits import Comment, Splits
from recipes.hindi_bengali_transfer.__main__ import main
from recipes.hindi_bengali_transfer.curve import METHODS, OURS, PAPER, Curve
from recipes.hindi_bengali_transfer.experiment import Experiment, as_model, network_in
from recipes.hindi_bengali_transfer.languages import Language, Languages, read_languages
from recipes.hindi_bengali_transfer.settings import ENHANCED, MODELS, Variant


@pytest.fixture
def recipe(invoke, tmp_path):
    def run(*options):
        code, printed, notes = invoke(main, "--out", tmp_path, "--device", "cpu", *options)
        assert code == 0
        return json.loads((tmp_path / "results.json").read_bytes()), printed, notes

    return run


def layers(folder):
    weights = network_in(folder).state_dict()
    return {name: weight.numpy().tobytes() for name, weight in weights.items() if not name.startswith("embedder.")}


def test_with_no_data_the_sample_runs_and_says_so(recipe, tmp_path):
    results, printed, notes = recipe("--freeze", "--tables", "markdown")
    assert "| pipeline | model | frozen |" in printed
    assert re.search(r"hindi-hindi epoch 1/4: loss \S+, accuracy \S+, macro F1 ", notes)
    assert results["data"] == "sample"
    assert list(results["models"]) == MODELS
    for text in (printed, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "scores mean nothing" in text
        assert "khichdi data fetch hasoc2019_hi romim_bn" in text
    test = read_languages(None, None, on_dev=False).bengali.held_out
    assert results["models"]["hindi-bengali"]["accuracy"] == khichdi.load(tmp_path / "hindi-bengali").score(
        *zip(*test, strict=True)
    )


@pytest.mark.parametrize("encoder", ["transformer", "attention", "lstm", "bilstm"])
def test_freeze_keeps_the_transferred_layers_bit_for_bit(recipe, tmp_path, encoder):
    recipe("--freeze", "--encoder", encoder)
    assert layers(tmp_path / "hindi-bengali") == layers(tmp_path / "hindi-hindi")
    embedder = network_in(tmp_path / "hindi-bengali").embedder
    assert embedder.weight[len(embedder.words) :].any()  # these rows start at zero


def test_without_freeze_every_transferred_layer_learns(recipe, tmp_path):
    recipe()
    source = layers(tmp_path / "hindi-hindi")
    assert all(weight != source[name] for name, weight in layers(tmp_path / "hindi-bengali").items())


def test_a_frozen_embedding_does_not_depend_on_the_labels():
    hindi = read_languages(None, None, on_dev=False).hindi
    relabelled = Language("hindi", "hi", [Comment(text, "HOF") for text, _ in hindi.labelled], hindi.held_out, [])
    for frozen in (True, False):
        run = Experiment(Variant(ENHANCED, freeze_embeddings=frozen), seed=0)
        one, other = (run.one_language(each)[0].embedder.weight for each in (hindi, relabelled))
        assert torch.equal(one, other) == frozen


def test_runs_are_averaged_and_each_seed_repeats(recipe):
    (both,) = recipe("--runs", 2, "--seed", 3)[0]["variants"].values()
    (second,) = recipe("--seed", 4)[0]["variants"].values()
    for name, model in both["models"].items():
        assert model["runs"][1:] == second["models"][name]["runs"]
        assert model["accuracy"] == pytest.approx(np.mean([run["epochs"][-1]["accuracy"] for run in model["runs"]]))


def test_paper_resumes_only_what_the_same_settings_made(recipe, tmp_path):
    whole, _, _ = recipe("--paper", "--runs", 2)
    assert list(whole["variants"]) == ["enhanced-unfrozen", "enhanced-frozen", "baseline-unfrozen", "baseline-frozen"]
    (tmp_path / "baseline-frozen/seed-1.json").unlink()
    shutil.rmtree(tmp_path / "enhanced-frozen/hindi-hindi")
    resumed, _, notes = recipe("--paper", "--runs", 2)
    assert resumed == whole
    assert notes.count("already done") == 6
    notes = recipe("--paper", "--runs", 1, "--on-dev")[2]
    assert "already done" not in notes
    assert "scored on was test and is now dev" in notes


def test_a_run_removes_the_records_of_the_models_that_it_replaces(recipe, tmp_path):
    (tmp_path / "seed-0.json").write_text('{"fingerprint": "of an earlier --curve"}')
    recipe("--baseline")
    assert not (tmp_path / "seed-0.json").exists()


def test_no_test_text_is_left_among_the_unlabelled():
    rows = Splits([Comment("a", "NOT")], [Comment("b", "NOT")], [Comment("c", "HOF")], ["C !", "d"])
    language = Language.of("bengali", "bn", rows, on_dev=False)
    assert (language.labelled, language.held_out, language.unlabelled) == (rows.train + rows.dev, rows.test, ["d"])


def test_an_incomplete_data_folder_never_falls_back_to_the_sample(invoke, tmp_path):
    assert "hindi_dataset.tsv" in invoke(main, "--data", tmp_path, "--out", tmp_path / "out")[0]
    assert not (tmp_path / "out").exists()


def test_the_real_run_learns(recipe, real_data, monkeypatch):
    """From a quarter of the training rows, as all take over a minute."""
    whole = Language.of

    def quarter(name, code, rows, **options):
        return whole(name, code, replace(rows, train=rows.train[::4], unlabelled=rows.unlabelled[::20]), **options)

    monkeypatch.setattr(Language, "of", quarter)
    results, _, _ = recipe("--freeze", "--on-dev", "--data", real_data)
    assert results["data"] == "real"
    assert all(scores["macro_f1"] > 0.76 for scores in results["models"].values())


def test_the_controls_freeze_other_layers(recipe, tmp_path):
    results, printed, _ = recipe("--control")
    assert list(results["models"]) == [*MODELS, "random-bengali", "shuffled-bengali"]
    assert "nothing was transferred" in printed
    hindi = layers(tmp_path / "hindi-hindi")
    assert layers(tmp_path / "hindi-bengali") == hindi != layers(tmp_path / "shuffled-bengali")
    assert (network_in(tmp_path / "random-bengali").encoder.attention[0].norm.weight == 1).all()


@pytest.mark.parametrize("flags", [[], ["--freeze"]])
def test_a_checkpoint_is_transferred(recipe, tmp_path, tiny_checkpoint, flags):
    results, _, _ = recipe("--backbone", tiny_checkpoint("distilbert"), *flags)
    hindi, bengali = (network_in(tmp_path / name) for name in results["models"])
    pairs = zip(hindi.encoder.parameters(), bengali.encoder.parameters(), strict=True)
    assert all(torch.equal(*pair) for pair in pairs) == bool(flags)
    assert not torch.equal(hindi.embedder.weight, bengali.embedder.weight)


def test_the_curve_resumes_and_reads_no_label_beyond_its_draw(comments, tmp_path, monkeypatch):
    monkeypatch.setattr("recipes.hindi_bengali_transfer.curve._SIZES", [0])
    monkeypatch.setattr("recipes.hindi_bengali_transfer.curve._DRAWS", 1)
    rows = [Comment(text, "HOF" if mood == "bad" else "NOT") for text, mood, _ in comments]
    language = Language("bengali", "bn", rows[:20], rows[20:30], [row.text for row in rows[30:]])
    languages, variant = Languages(language, language, True, "dev"), Variant(ENHANCED, freeze=True)
    as_model(Experiment(variant, 0).one_language(language)[0]).save(tmp_path / "hindi-hindi")
    curve = Curve(variant, languages, 0, "cpu", tmp_path)
    points = list(curve.points())
    assert [point[:2] for point in points] == [(PAPER, 0), (OURS, 0), *((method, 20) for method in METHODS)]
    assert points[-1].scores[0] > 0.7
    assert list(curve.points()) == points  # even to the seconds
    flipped = replace(language, labelled=[row._replace(label="HOF") for row in language.labelled])
    curve.languages = languages._replace(bengali=flipped)
    assert [point.scores for point in islice(curve.points(), 2)] == [point.scores for point in points[:2]]
