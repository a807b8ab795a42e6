import json
import shutil

import numpy as np
import pytest
import torch

import khichdi
from khichdi.data.splits import Comment, Splits
from recipes import translation_probe
from recipes.hindi_bengali_transfer.__main__ import main
from recipes.hindi_bengali_transfer.experiment import MODELS, Run
from recipes.hindi_bengali_transfer.languages import Language, read_languages
from recipes.hindi_bengali_transfer.settings import ENHANCED, Variant


@pytest.fixture
def recipe(invoke, tmp_path):
    def run(*options):
        code, printed, notes = invoke(main, "--out", tmp_path, "--device", "cpu", *options)
        assert code == 0
        return json.loads((tmp_path / "results.json").read_bytes()), printed, notes

    return run


def layers(folder):
    weights = khichdi.load(folder).network.state_dict()
    return {name: weight.numpy().tobytes() for name, weight in weights.items() if not name.startswith("embedder.")}


def test_with_no_data_the_sample_runs_and_says_so(recipe, tmp_path):
    results, printed, _ = recipe("--freeze")
    assert results["data"] == "sample"
    assert list(results["models"]) == MODELS
    for text in (printed, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "scores mean nothing" in text
        assert "khichdi data fetch hasoc2019_hi romim_bn" in text
    test = read_languages(None, None, on_dev=False).bengali.held_out
    saved = khichdi.load(tmp_path / "hindi-bengali").confusion(test)
    assert results["models"]["hindi-bengali"] == {"accuracy": saved.accuracy, "macro_f1": saved.macro_f1}


@pytest.mark.parametrize("encoder", ["transformer", "attention", "lstm", "bilstm"])
def test_freeze_keeps_the_transferred_layers_bit_for_bit(recipe, tmp_path, encoder):
    recipe("--freeze", "--encoder", encoder)
    assert layers(tmp_path / "hindi-bengali") == layers(tmp_path / "hindi-hindi")
    embedder = khichdi.load(tmp_path / "hindi-bengali").network.embedder
    assert embedder.weight[len(embedder.words) :].any()  # these rows start at zero


def test_without_freeze_every_transferred_layer_learns(recipe, tmp_path):
    recipe()
    source = layers(tmp_path / "hindi-hindi")
    assert all(weight != source[name] for name, weight in layers(tmp_path / "hindi-bengali").items())


def test_a_frozen_embedding_does_not_depend_on_the_labels():
    hindi = read_languages(None, None, on_dev=False).hindi
    relabelled = Language("hindi", "hi", [Comment(text, "HOF") for text, _ in hindi.labelled], hindi.held_out, [])
    for frozen in (True, False):
        run = Run(Variant(ENHANCED, freeze_embeddings=frozen), seed=0)
        one, other = (run.one_language(each)[0].network.embedder.weight for each in (hindi, relabelled))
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
    assert "already done" not in recipe("--paper", "--runs", 1, "--on-dev")[2]


def test_no_test_text_is_left_among_the_unlabelled():
    rows = Splits([Comment("a", "NOT")], [Comment("b", "NOT")], [Comment("c", "HOF")], ["C !", "d"])
    language = Language.of("bengali", "bn", rows, on_dev=False)
    assert (language.labelled, language.held_out, language.unlabelled) == (rows.train + rows.dev, rows.test, ["d"])


def test_an_incomplete_data_folder_never_falls_back_to_the_sample(invoke, tmp_path):
    assert "hindi_dataset.tsv" in invoke(main, "--data", tmp_path, "--out", tmp_path / "out")[0]
    assert not (tmp_path / "out").exists()


def test_the_real_run_learns(recipe, real_data):
    results, _, _ = recipe("--freeze", "--on-dev", "--data", real_data)
    assert results["data"] == "real"
    assert all(scores["macro_f1"] > 0.79 for scores in results["models"].values())


def test_the_probe_reads_a_finished_run(recipe, invoke, tmp_path):
    assert "no finished run" in invoke(translation_probe.main, tmp_path)[0]
    recipe("--freeze")
    code, printed, _ = invoke(translation_probe.main, tmp_path)
    assert code == 0
    assert all(word in printed for word in [*translation_probe.WORDS, "chance", "scores mean nothing"])


def test_the_probe_ranks_a_true_translation_first_and_an_opposite_last():
    hindi, bengali = (
        khichdi.tokenize(" ".join(words)) for words in zip(*translation_probe.WORDS.values(), strict=True)
    )
    matrix = np.eye(10)
    matrix[0, 0] = -1
    ranks = translation_probe.probe(khichdi.WordVectors(hindi, np.eye(10)), khichdi.WordVectors(bengali, matrix))
    assert list(ranks.values()) == [(10, 10)] + [(1, 1)] * 9
