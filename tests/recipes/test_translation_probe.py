import json

import numpy as np
import pytest
from scipy.sparse import csr_array

import khichdi
from recipes.hindi_bengali_transfer.__main__ import main as transfer
from recipes.translation_probe.__main__ import main
from recipes.translation_probe.alignment import centred, self_learn
from recipes.translation_probe.count_vectors import by_stem, ppmi_vectors, with_inflections
from recipes.translation_probe.results import Results
from recipes.translation_probe.ten_words import WORDS, probe


@pytest.fixture
def run_dir(invoke, tmp_path):
    assert invoke(transfer, "--freeze", "--out", tmp_path / "run", "--device", "cpu")[0] == 0
    return tmp_path / "run"


def test_with_no_data_only_the_ten_words_are_ranked(invoke, run_dir, tmp_path):
    assert "no finished run" in invoke(main, tmp_path)[0]
    assert "another folder" in invoke(main, run_dir, "--out", run_dir)[0]
    code, printed, _ = invoke(main, run_dir, "--out", tmp_path / "out", "--tables", "markdown")
    assert code == 0
    assert "| word | Hindi to Bengali |" in printed
    assert all(word in printed for word in [*WORDS, "chance", "scores mean nothing", "data fetch"])


def test_vectors_add_to_spelling_on_the_real_dev_queries(invoke, run_dir, tmp_path, real_data, monkeypatch):
    monkeypatch.setattr("recipes.translation_probe.words.LEAST_COUNT", 25)  # fewer words, as the time is their square
    assert invoke(main, run_dir, "--on-dev", "--data", real_data, "--out", tmp_path / "out")[0] == 0
    methods = json.loads((tmp_path / "out/results.json").read_bytes())["methods"]
    assert methods["combined"]["p_at_10"] > methods["spelling"]["p_at_10"] + 0.02 > 0.45


def test_the_probe_ranks_a_true_translation_first_and_an_opposite_last():
    hindi, bengali = (khichdi.tokenize(" ".join(words)) for words in zip(*WORDS.values(), strict=True))
    matrix = np.eye(10)
    matrix[0, 0] = -1
    ranks = probe(khichdi.WordVectors(hindi, np.eye(10)), khichdi.WordVectors(bengali, matrix))
    assert list(ranks.values()) == [(10, 10)] + [(1, 1)] * 9


def test_the_best_right_answer_counts_and_no_vector_is_a_miss():
    scores = np.array([[0.1, 0.9, 0.5, 0.3], [np.nan] * 4])
    table = Results(["क", "ख"], list("চছজঝ"), {0: [0, 2], 1: [0, 1]}, {"mine": scores}, "dev").table([0, 1])
    assert table["mine"] == {"p_at_1": 0, "p_at_10": 0.5, "mrr": 0.25, "pretrained": False}
    assert (table["chance"]["p_at_1"], table["chance"]["mrr"]) == pytest.approx((1 / 2, 1 / 2 + 1 / 6 + 1 / 18))


def test_contexts_of_one_stem_count_as_one():
    counts = csr_array([[1.0, 2, 4], [0, 8, 16]])
    assert by_stem(counts, ["walks", "go", "walked"], 4).toarray().tolist() == [[2, 5], [8, 16]]


def test_shared_contexts_bring_words_together_unless_they_are_rare():
    vectors = ppmi_vectors(csr_array([[20.0, 0, 0], [20, 0, 7], [0, 20, 7]]), dim=3)
    lengths = np.linalg.norm(vectors, axis=1)
    assert vectors[1] @ vectors.T / lengths[1] / lengths == pytest.approx([1, 1, 0], abs=1e-3)


def test_a_word_borrows_only_from_words_spelled_like_it():
    vectors = with_inflections(np.eye(3, dtype=np.float32), ["মানুষ", "মানুষের", "জল"])
    assert (vectors > 0).tolist() == [[True, True, False], [True, True, False], [False, False, True]]
    assert vectors.diagonal().tolist() == [1, 1, 1]


def test_a_rotation_is_found_from_a_few_true_pairs():
    random = np.random.default_rng(0)
    vectors, rotation = centred(random.normal(size=(200, 12))), np.linalg.qr(random.normal(size=(12, 12)))[0]
    start = np.diag(np.arange(200) < 30).astype(float)
    assert (self_learn(vectors, vectors @ rotation, start, lambda near: near).argmax(1) == np.arange(200)).all()
