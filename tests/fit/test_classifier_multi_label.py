import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.metrics import f1_score, precision_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer

import khichdi
from khichdi import Classifier, InputError
from khichdi.evaluation.metrics import SetConfusion
from khichdi.model.decisions import Decision

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def rows(comments):
    sets = [["film"] * (topic == "film") + ["rude"] * (mood == "bad") for _, mood, topic in comments]
    return [text for text, *_ in comments], sets


def test_lists_give_lists_and_survive_saving(rows, tmp_path):
    texts, sets = rows
    model = Classifier("fast", anywhere="rude").fit([*texts, "no label", "kal"], [*map(set, sets), None, ["none"]])
    model.save(tmp_path / "model")
    refitted = clone(khichdi.load(tmp_path / "model")).fit(texts, sets)
    for each in (model, khichdi.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), refitted):
        assert (each.classes_.tolist(), each.predict(texts), each.predict([])) == (["film", "rude"], sets, [])
        assert each.model_.anywhere == [[], [1]]
    assert model.predict_proba(["bakwas movie"]).min() > 0.8
    (reasons,) = model.explain(["kal bakwas movie"], most=1)
    assert {label: own[0].word for label, own in reasons.items()} == {"film": "movie", "rude": "bakwas"}
    assert model.score(texts[:2], [sets[0], ["film", "rude"] if not sets[1] else []]) == 0.5


@pytest.mark.parametrize("form", [np.array, csr_array, np.ndarray.tolist, lambda matrix: matrix > 0])
def test_a_matrix_gives_a_matrix(form, rows, tmp_path):
    matrix = np.column_stack([MultiLabelBinarizer().fit_transform(rows[1]), np.zeros(len(rows[0]), int)])
    Classifier("fast").fit(rows[0], form(matrix)).save(tmp_path / "model")
    model = khichdi.load(tmp_path / "model")
    assert np.array_equal(model.predict(rows[0]), matrix)
    assert (model.classes_.tolist(), model.predict_proba(rows[0]).shape) == ([0, 1, 2], matrix.shape)


def test_cross_validation(rows):
    matrix = MultiLabelBinarizer().fit_transform(rows[1])
    assert cross_val_score(Classifier("fast"), rows[0], matrix, scoring="f1_macro", cv=2).min() > 0.95
    assert cross_val_score(Classifier("fast"), *rows, cv=KFold(2)).min() > 0.95
    with pytest.raises(ValueError, match="MultiLabelBinarizer"):  # scikit-learn's own refusal names the mend
        cross_val_score(Classifier("fast"), *rows, scoring="f1_macro", cv=2)


def test_the_labels_share_a_network_beside_another_task(rows, comments):
    labels = {"tags": rows[1], "topic": [topic for *_, topic in comments]}
    model = Classifier(backbone="compact", sharing="single", task_weights=[2, 1], epochs=8).fit(rows[0], labels)
    assert [len(network.head) for network in model.model_.ensemble.scorers[-1].groups[0]] == [2, 1]
    assert list(model.held_out_score_) == list(model.predict(["mast"])) == ["tags", "topic"]
    assert model.score(rows[0], labels) > 0.9


@pytest.mark.parametrize(
    ("labels", "message"),
    [([["a", "b"], "a"], "every row a list"), ([[], []], "other than none"), (np.full((2, 2), 0.5), "of 0 and 1")],
)
def test_refusals(labels, message):
    with pytest.raises(InputError, match=message):
        Classifier("fast").fit(["one", "two"], labels)


def test_the_decision_finds_the_best_f1_of_the_label():
    random = np.random.default_rng(0)
    chances = random.beta(1, 4, 20_000)
    true, both = random.random(len(chances)) < chances, np.column_stack([1 - chances, chances])
    best = max(f1_score(true, chances > least) for least in np.arange(0.1, 0.6, 0.05))
    assert f1_score(true, Decision.fit(both, "macro-f1", only=1)(both)) > best - 0.005


@given(arrays(bool, st.tuples(st.just(2), st.integers(1, 9), st.just(3))))
def test_the_means_are_those_of_scikit_learn(pair):
    means = SetConfusion.of(*pair).means()
    for average in ("micro", "macro"):
        options = {"average": average, "zero_division": 0, "labels": np.flatnonzero(pair.any((0, 1))).tolist() or None}
        assert means[f"{average}_f1"] == pytest.approx(f1_score(*pair, **options))
        assert means[f"{average}_precision"] == pytest.approx(precision_score(*pair, **options))
