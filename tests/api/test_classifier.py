import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import khichdi
from khichdi import Classifier, InputError

each_preset = pytest.mark.parametrize("preset", ["fast", "default"])
few_rows = pytest.mark.filterwarnings("ignore:.*(too few rows|one class only)")


@pytest.fixture(scope="module", autouse=True)
def fewer_steps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("khichdi.fit.backbones._LEAST_STEPS", 40)
        yield


@pytest.fixture(scope="module")
def frame(comments):
    return pd.DataFrame(comments, columns=["remark", "mood", "topic"])


@pytest.fixture(scope="module", params=["fast", "default"])
def model(request, frame):
    return Classifier(request.param, device="cpu").fit(frame.remark, frame.mood)


def test_the_marking_words_are_learned_in_any_disguise(model):
    texts = ["idiot", "𝐢𝐝𝐢𝐨𝐭", "id\u200biot", "idiooooooot", "you_idiot", "idiots", "mast", "ভালো"]
    assert model.predict(texts).tolist() == ["bad"] * 6 + ["good"] * 2
    assert model.held_out_score_ > 0.95


def test_any_text_gets_one_finite_result_whatever_stands_beside_it(model):
    texts = ["", "  ", "https://example.org", "ok \ud83d", "\n", None, "mast khana", "kal yam " * 2000]
    together = model.predict_proba(texts)
    np.testing.assert_allclose(together.sum(1), 1)
    np.testing.assert_allclose(together, np.concatenate([model.predict_proba([text]) for text in texts]), atol=1e-5)
    assert model.predict([]).shape == (0,)


def test_every_scorer_reads_the_end_of_a_long_text(model):
    for scorer in model.model_.ensemble.scorers:
        insult, praise = scorer.scores(["kal yam nar " * 1000 + word for word in ("idiot", "mast")])
        assert insult[0] > praise[0]


def test_a_new_process_gives_the_same_scores_and_fast_needs_no_torch(model, frame, tmp_path):
    model.save(tmp_path)
    script = (
        "import sys, khichdi; print(khichdi.load(sys.argv[1]).predict_proba(['mast idiot']), 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True).stdout
    assert printed == f"{model.predict_proba(['mast idiot'])} {model.preset == 'default'}\n"
    assert khichdi.load(tmp_path).get_params() == model.get_params() | {"device": "auto"}


def test_a_seed_repeats_its_model(model, frame):
    again = clone(model).fit(frame.remark.tolist(), frame.mood.to_numpy())
    assert np.array_equal(again.predict_proba(frame.remark), model.predict_proba(frame.remark))


def test_scikit_learns_tools_work(frame):
    fast = Classifier("fast")
    assert is_classifier(fast)
    pipeline = make_pipeline(FunctionTransformer(lambda table: table[["remark"]]), fast)
    assert cross_val_score(pipeline, frame, frame.mood, cv=2, scoring="roc_auc").min() > 0.99
    assert cross_val_score(fast, frame.remark, frame[["mood", "topic"]], cv=2).min() > 0.95
    search = GridSearchCV(fast, {"settings": [None, {"cost": np.float64(1)}]}, cv=2, scoring="neg_log_loss")
    assert search.fit(frame.remark.to_numpy(), frame.topic).predict(["biryani"]).tolist() == ["food"]
    with pytest.raises(NotFittedError):
        fast.predict(["ok"])


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (-1.0, 2.5), ("A", "a ")])
def test_labels_are_taken_as_given_and_come_back_so(frame, tmp_path, labels):
    Classifier("fast").fit(frame.remark, [labels[mood == "good"] for mood in frame.mood]).save(tmp_path)
    answers = khichdi.load(tmp_path).predict(["idiot", "mast"]).tolist()
    assert list(map(repr, answers)) == list(map(repr, labels))


@each_preset
def test_several_tasks_with_missing_labels(frame, preset):
    columns = {"mood": frame.mood.where(frame.index < 120), "topic": frame.topic.where(frame.index >= 100)}
    model = Classifier(preset, device="cpu").fit(frame.remark, columns, unlabelled=["mast movie"])
    assert {task: each.tolist() for task, each in model.predict(["kal mast cricket"]).items()} == {
        "mood": ["good"],
        "topic": ["sport"],
    }
    assert model.predict_proba(["ok"])["topic"].shape == (1, len(model.classes_["topic"]))


def test_dev_rows_reach_no_scorer(model, frame):
    with_dev = clone(model).fit(
        frame.remark, frame.mood, dev=(["zzz mast", "qqq idiot", "new"], ["bad", "good", "other"])
    )
    for one, other in zip(model.model_.ensemble.scorers, with_dev.model_.ensemble.scorers, strict=True):
        assert np.array_equal(one.scores(["zzz", "mast"]), other.scores(["zzz", "mast"]))
    assert with_dev.classes_.tolist() == ["bad", "good"]
    assert with_dev.held_out_score_ < 0.5


@each_preset
def test_a_word_that_marks_a_rare_class_is_learned(frame, preset):
    is_rare = frame.index % 20 == 0
    model = Classifier(preset, device="cpu").fit(frame.remark + np.where(is_rare, " gadha", ""), is_rare)
    assert model.predict([frame.remark[1] + " gadha", frame.remark[1]]).tolist() == [True, False]


@few_rows
@each_preset
@pytest.mark.parametrize("rows", [2, 3, 8])
def test_a_handful_of_rows_is_still_learned(preset, rows):
    texts = ["great film", "awful mess", "lovely song", "hate this", "so nice", "बकवास", "बढ़िया", "worst"][:rows]
    labels = [row % 2 for row in range(rows)]
    assert Classifier(preset, device="cpu").fit(texts, labels).predict(texts).tolist() == labels


def test_a_rare_label_and_a_one_class_model_are_reported(frame):
    with pytest.warns(UserWarning, match="label") as caught:
        Classifier("fast", metric="accuracy").fit(frame.remark, ["odd"] * 2 + ["usual"] * (len(frame) - 2))
    assert "'odd' (2)" in str(caught[0].message)
    assert "one class only" in str(caught[1].message)


@pytest.mark.parametrize(
    ("parameters", "texts", "labels", "cause"),
    [
        ({}, "ab", [0, 1], "list of texts"),
        ({}, [["a"], ["b"]], [0, 1], "must be a string"),
        ({}, ["a", "b"], [0], "2 texts and 1 labels"),
        ({}, ["a", "b"], [0, 0], "two classes"),
        ({}, ["a", "b"], [0, "x"], "mix strings and numbers"),
        ({}, ["a", "a"], [0, 1], "same text"),
        ({}, [], [], "no labelled row"),
        ({"preset": "best"}, ["a", "b"], [0, 1], "preset must be"),
        ({"settings": {"C": 1}}, ["a", "b"], [0, 1], "no setting 'C'"),
        ({"settings": {"dim": 50}}, ["a", "b"], [0, 1], "steps of 32"),
    ],
)
@few_rows
def test_mistakes_are_named(parameters, texts, labels, cause):
    with pytest.raises(InputError, match=cause):
        Classifier(**parameters).fit(texts, labels)
