import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from khichdi.cli import main
from khichdi.evaluation.ordering import Ordering
from khichdi.evaluation.outcomes import Tally

ROWS = st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(1, 50)), max_size=30)


@settings(max_examples=40)
@given(ROWS)
def test_scores_with_ties_and_weights_equal_scikit_learns(rows):
    scores, is_member, weights = map(np.array, zip((1, True, 1), (2, False, 3), *rows, strict=True))
    ordering = Ordering(scores[:, None] / 5, is_member[:, None], weights, averaged=[0])
    expected = [score(is_member, scores, sample_weight=weights) for score in (roc_auc_score, average_precision_score)]
    assert list(ordering.means.values()) == pytest.approx(expected)
    true, predicted = is_member.astype(int), (scores > 2).astype(int)
    macro_f1 = f1_score(true, predicted, average="macro", sample_weight=weights)
    assert Tally.of(true, predicted, 2, weights).means()["macro_f1"] == pytest.approx(macro_f1)


def test_an_interval_narrows_with_the_root_of_the_rows_past_the_sample_too():
    def width(rows):
        random = np.random.default_rng(0)
        is_member = random.random((rows, 1)) < 0.3
        low, high = Ordering(random.normal(is_member), is_member, np.ones(rows), averaged=[0]).intervals["auc"]
        return high - low

    assert width(1000) / width(25_000) == pytest.approx(5, rel=0.2)


@pytest.fixture
def run(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: invoke(main, *line.split())


@pytest.fixture
def rows(run):
    random = np.random.default_rng(0)
    is_abusive = random.random(80) < 0.6
    probability = 1 / (1 + np.exp(-random.normal(is_abusive * 2 - 1)))
    frame = pd.DataFrame({"text": [f"row {at}" for at in range(80)], "label": np.where(is_abusive, "HOF", "NOT")})
    frame.to_csv("gold.csv", index=False)
    return frame.assign(harm=probability, answer=np.where(probability > 0.5, "HOF", "NOT"))


@pytest.mark.parametrize(
    "columns",
    [
        lambda rows: {"label_pred": rows.answer, "label_prob_HOF": rows.harm, "label_prob_NOT": 1 - rows.harm},
        lambda rows: {"label_pred": rows.answer, "label_prob": np.maximum(rows.harm, 1 - rows.harm)},
        lambda rows: {"pred": rows.answer, "score": rows.harm},
        lambda rows: {"pred": rows.answer, "prob": 1 - rows.harm},
        lambda rows: {"pred": rows.answer, "confidence": np.maximum(rows.harm, 1 - rows.harm)},
    ],
)
def test_a_file_of_predictions_gives_them_however_it_writes_its_probabilities(run, rows, columns):
    pd.DataFrame({"text": rows.text, **columns(rows)})[::-1].to_csv("theirs.csv", index=False)
    scores = json.loads(run("evaluate theirs.csv gold.csv --json")[1])["tasks"]["label"]
    assert scores["auc"] == pytest.approx(roc_auc_score(rows.label == "HOF", rows.harm))
    assert scores["average_precision"] == pytest.approx(average_precision_score(rows.label == "HOF", rows.harm))


def test_they_can_be_required_and_compared_only_with_probabilities(run, rows):
    pd.DataFrame({"text": rows.text, "pred": rows.answer, "score": rows.harm}).to_csv("a.csv", index=False)
    pd.DataFrame({"text": rows.text, "pred": rows.label, "score": 1.0}).to_csv("b.csv", index=False)
    pd.DataFrame({"text": rows.text, "pred": rows.answer}).to_csv("bare.csv", index=False)
    assert run("evaluate a.csv gold.csv --require auc>=0.7 --require length:average_precision[NOT]>=0.5")[0] == 0
    assert run("evaluate a.csv gold.csv --require average_precision>=0.999")[0] == 3
    assert "cannot show that score" in run("evaluate bare.csv gold.csv --require auc>=0.7")[0]
    gain = json.loads(run("compare a.csv b.csv gold.csv --json")[1])["tasks"]["label"]["scores"]["auc"]
    assert gain["b"] == 1
    assert 0 < gain["interval"][0] < gain["difference"] < gain["interval"][1]
    assert "AUC" not in run("compare a.csv bare.csv gold.csv")[1]
    assert "n/a" in run("compare a.csv b.csv bare.csv gold.csv")[1]


def test_several_labels_a_row_get_their_macro_mean(run):
    random = np.random.default_rng(0)
    has, probabilities = random.random((60, 2)) < 0.4, random.random((60, 2))
    frame = pd.DataFrame(probabilities, columns=["tags_prob_rude", "tags_prob_spam"])
    for column, ticks in {"tags": has, "tags_pred": probabilities > 0.5}.items():
        frame[column] = [",".join(np.array(["rude", "spam"])[row]) or "none" for row in ticks]
    frame.assign(text=[f"row {at}" for at in range(60)]).to_csv("both.csv", index=False)
    scores = json.loads(run("evaluate both.csv both.csv --multi-label --json")[1])["tasks"]["tags"]
    assert scores["auc"] == pytest.approx(roc_auc_score(has, probabilities))
    assert scores["classes"]["spam"]["auc"] == pytest.approx(roc_auc_score(has[:, 1], probabilities[:, 1]))
