import csv
from collections import Counter

import numpy as np
import pytest
from sklearn.base import clone

import khichdi
from khichdi import Classifier, InputError
from khichdi.cli import main
from khichdi.fit.transfer import _trust
from khichdi.model.opening import open_classifier
from khichdi.text.bridge import script_of, to_script

pytestmark = pytest.mark.filterwarnings("ignore:With no labels")
SHARED = {"bad": ["हरामी", "शैतान"], "good": ["सुंदर", "महान"]}
OWN = {"bad": "খারাপ", "good": "ভালো"}  # no Hindi word is spelled like these
FILLER = [first + second for first in "कचटतप" for second in ("ली", "रो", "नु", "जे")]


def rows(count, seed, *, bengali):
    random = np.random.default_rng(seed)
    labels = random.permutation(["bad", "good"] * (count // 2)).tolist()
    texts = [" ".join([random.choice(SHARED[label]), *random.choice(FILLER, 3)]) for label in labels]
    if bengali:
        texts = [f"{to_script(text, script_of('ক'))} {OWN[label]}" for text, label in zip(texts, labels, strict=True)]
    return texts, labels


RAW, _ = rows(300, 1, bengali=True)


@pytest.fixture(scope="module")
def hindi():
    return Classifier(device="cpu", epochs=2).fit(*rows(100, 0, bengali=False))


def test_with_no_labels_the_new_languages_own_words_are_learned(hindi):
    with pytest.warns(UserWarning, match="no score"):
        model = Classifier(start_from=hindi).fit(RAW)
    assert model.predict(list(OWN.values())).tolist() == list(OWN)
    assert np.isnan(model.held_out_score_)


def test_with_no_raw_text_the_starting_model_reads_through_the_bridge(hindi):
    texts, labels = rows(10, 2, bengali=False)
    model = Classifier(start_from=hindi).fit(texts, labels)
    assert model.predict(["হারামি", "সুন্দর", "ಮಹಾನ"]).tolist() == ["bad", "good", "good"]


def test_other_labels_get_a_new_head(hindi):
    texts, labels = rows(20, 2, bengali=True)
    with pytest.warns(UserWarning, match="learned anew"):
        model = Classifier(start_from=hindi).fit(texts, [int(label == "bad") for label in labels], unlabelled=RAW)
    assert model.predict(list(OWN.values())).tolist() == [1, 0]


def test_an_unclear_or_partial_match_of_tasks_is_named():
    texts, labels = rows(40, 0, bengali=False)
    hate = [int(label == "bad") for label in labels]
    tasks = {"hate": hate, "nice": [1 - each for each in hate], "mood": ["meh"] * 5 + labels[5:]}
    model = Classifier(start_from=Classifier("fast").fit(texts, tasks))
    with pytest.warns(UserWarning, match="learned anew") as notes:
        assert model.fit(texts[:20], tasks["nice"][:20]).score(texts, tasks["nice"]) > 0.9
    assert "label is learned anew" in str(notes[-1].message)
    with pytest.warns(UserWarning, match="starting model|no row") as notes:
        model.fit(texts, labels)
    assert "model's mood" in str(notes[-2].message)
    assert "no row of 'meh'" in str(notes[-1].message)


def test_with_no_labels_dev_rows_need_the_starting_models(hindi):
    with pytest.raises(InputError, match="no dev row"):
        Classifier(start_from=hindi).fit(None, unlabelled=iter(RAW), dev=(RAW[:2], [0, 1]))


def test_true_labels_overrule_the_starting_model(hindi):
    texts, labels = rows(50, 2, bengali=True)
    flipped = ["good" if label == "bad" else "bad" for label in labels]
    assert Classifier(start_from=hindi).fit(texts, flipped, unlabelled=RAW).score(texts, flipped) > 0.9


def test_self_training_serves_several_tasks_with_missing_labels(comments):
    texts, moods, topics = map(list, zip(*comments, strict=True))
    labels = {"mood": moods[:30], "topic": [None, *topics[1:30]]}
    model = Classifier(self_train=True).fit(texts[:30], labels, unlabelled=texts[30:])
    assert model.score(texts[30:], {"mood": moods[30:], "topic": topics[30:]}) > 0.9


def test_a_saved_model_is_whole_and_can_be_started_from(hindi, tmp_path):
    model = clone(Classifier(start_from=hindi)).fit(RAW)
    model.save(tmp_path)
    loaded = khichdi.load(tmp_path)
    assert np.array_equal(loaded.predict_proba(RAW), model.predict_proba(RAW))
    assert np.array_equal(clone(loaded).fit(RAW).predict_proba(RAW), model.predict_proba(RAW))
    odia = [to_script(text, script_of("କ")) for text in RAW]
    assert (Classifier(start_from=tmp_path).fit(odia).predict(odia) == model.predict(RAW)).all()


@pytest.mark.parametrize(
    ("options", "raw", "cause"),
    [({}, RAW[:20], "at least 200"), ({"epochs": 3}, RAW, "leave out epochs"), ({"start_from": 3}, RAW, "fitted")],
)
def test_what_cannot_work_is_named(hindi, options, raw, cause):
    with pytest.raises(InputError, match=cause):
        Classifier(**{"start_from": hindi} | options).fit(raw)


def test_the_command_needs_no_labelled_file(hindi, invoke, tmp_path):
    hindi.save(source := tmp_path / "hindi")
    (raw := tmp_path / "raw.txt").write_text("\n".join(RAW), encoding="utf-8")
    with (dev := tmp_path / "dev.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(*rows(20, 3, bengali=True), strict=True)])
    command = main, "train", "--from", source, "--unlabelled", raw, "--out"
    assert "another folder" in invoke(*command, source)[0]
    assert "--unlabelled" in invoke(main, "train", "--from", source, "--out", tmp_path / "model")[0]
    (table := tmp_path / "raw.csv").write_text("\n".join(["text", *RAW]), encoding="utf-8")
    assert "as --unlabelled" in invoke(main, "train", table, "--from", source, "--out", tmp_path / "model")[0]
    code, _, notes = invoke(*command, tmp_path / "model")
    assert (code, "no score" in notes) == (0, True)
    (blank := tmp_path / "blank.csv").write_text("text,label\nক,\nখ,\n", encoding="utf-8")
    code, printed, _ = invoke(*command, tmp_path / "model", "--dev", dev, blank)
    assert (code, "20 dev rows" in printed, "1.0000" in printed) == (0, True, True)


def test_a_model_of_hashes_is_trusted_only_in_its_own_scripts():
    source = open_classifier("ready:abuse")
    for text, is_trusted in [("ये बहुत अच्छा है", True), ("આ બહુ સારું છે", False)]:
        assert (_trust(source, [text], Counter(text.split())) > 0.7) == is_trusted
