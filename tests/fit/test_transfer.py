import csv
import json
import warnings
from collections import Counter

import numpy as np
import pytest
from sklearn.base import clone

import khichdi
from khichdi import Classifier, InputError
from khichdi.cli import main
from khichdi.fit.trainers.transfer import _trust
from khichdi.model.folders import open_classifier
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
    texts = [f"{text} नया" for text in texts]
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
    for text, is_trusted in [("ये बहुत अच्छा है", True), ("ଏହା ବହୁତ ଭଲ ଅଟେ", False)]:
        assert (_trust(source, [text], Counter(text.split())) > 0.7) == is_trusted


@pytest.fixture(scope="module")
def traffic():
    """A filter, and other rows of which 3% are abusive, with the filter's probability for each."""
    random = np.random.default_rng(0)
    plain = ["".join(random.choice(list("bdgklmnprst"), 5)) for _ in range(400)]

    def drawn(count, share):
        is_abusive = random.random(count) < share
        is_obvious = is_abusive & (random.random(count) < 0.7)
        texts = [" ".join(random.choice(plain, 5)) for _ in range(count)]
        return np.where(is_obvious, np.char.add(texts, " harami"), texts), is_abusive

    texts, is_abusive = drawn(600, 0.5)
    source = Classifier("fast").fit(texts, np.where(is_abusive, "abusive", "not-abusive"))
    texts, is_abusive = drawn(3000, 0.03)
    return source, texts, is_abusive, source.predict_proba(texts)[:, 0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("names", [("abusive", "not-abusive"), ("HOF", "NOT"), (1, 0), (0, 1)])
@pytest.mark.parametrize("picked", ["at random", "from the top", "alike"])
def test_few_or_narrow_labels_never_reverse_the_starting_model(traffic, picked, names):
    source, texts, is_abusive, scores = traffic
    orders = {"at random": np.arange(len(texts)), "from the top": -scores, "alike": abs(scores - np.median(scores))}
    chosen = orders[picked].argsort()[:800]
    model = Classifier(start_from=source).fit(texts[chosen], np.where(is_abusive[chosen], *names))
    assert model.predict([f"{texts[scores.argmin()]} harami", texts[scores.argmin()]]).tolist() == list(names)


@pytest.mark.filterwarnings("ignore")
def test_narrow_rows_that_are_mostly_abusive_go_by_their_names_or_are_refused(traffic):
    source, texts, is_abusive, scores = traffic
    alike = abs(scores - np.median(scores)).argsort()[:2000]
    chosen = [*alike[is_abusive[alike]][:12], *alike[~is_abusive[alike]][:8]]
    probes = [f"{texts[scores.argmin()]} harami", texts[scores.argmin()]]
    for names in [("remove", "keep"), ("hate", "other")]:
        model = Classifier(start_from=source).fit(texts[chosen], np.where(is_abusive[chosen], *names))
        assert model.predict(probes).tolist() == list(names)
    with pytest.raises(InputError, match="cannot tell whether 0 or 1 means 'abusive'"):
        Classifier(start_from=source).fit(texts[chosen], is_abusive[chosen].astype(int))


@pytest.mark.filterwarnings("ignore")
def test_real_rows_near_the_cut_off_leave_the_ready_filter_the_right_way_round(real_data):
    with (real_data / "macd_hi/hindi_train.csv").open(encoding="utf-8", newline="") as file:
        comments = list(csv.DictReader(file))
    harmless, abusive = ([row for row in comments if row["label"] == label] for label in "10")
    pool = harmless[:9700] + abusive[:300]
    scores = khichdi.load("ready:abuse").predict_proba([row["text"] for row in pool])[:, 0]
    nearest = [pool[at] for at in abs(scores - 0.5).argsort()[:1000]]
    labels = ["abusive" if row["label"] == "0" else "not-abusive" for row in nearest]
    model = Classifier(start_from="ready:abuse").fit([row["text"] for row in nearest], labels)
    assert model.predict(["tu chutiya hai madarchod", "good morning bhai"]).tolist() == ["abusive", "not-abusive"]


@pytest.fixture(scope="module")
def noise():
    """Rows whose labels can be remembered and not predicted, and a model of the first 200."""
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abdeiklmnorstu"), 12)) for _ in range(300)]
    labels = random.choice(["bad", "good"], 300).tolist()
    with warnings.catch_warnings(action="ignore"):
        return texts, labels, Classifier("fast").fit(texts[:200], labels[:200])


def test_rows_that_the_starting_model_saw_are_not_scored(noise):
    texts, labels, source = noise
    with pytest.warns(UserWarning, match="trained on 200 of the 200 rows"):
        assert np.isnan(Classifier(start_from=source).fit(texts[:200], labels[:200]).held_out_score_)
    with pytest.warns(UserWarning) as notes:  # noqa: PT030
        assert Classifier(start_from=source).fit(texts, labels).held_out_score_ < 0.62
    assert "trained on 200 of the 300 rows" in str(notes[0].message)


def test_nor_are_they_as_dev_rows_or_in_folds(noise, invoke, tmp_path):
    texts, labels, source = noise
    source.save(tmp_path / "source")
    for name, part in {"seen": slice(200), "new": slice(200, 260), "dev": slice(100, 300)}.items():
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *zip(texts[part], labels[part], strict=True)])
    command = main, "train", "--from", tmp_path / "source", "--out", tmp_path / "model"
    assert "trained on all these" in invoke(*command, tmp_path / "seen.csv", "--folds", 2)[0]
    assert "100 dev rows" in invoke(*command, tmp_path / "new.csv", "--dev", tmp_path / "dev.csv")[1]


def test_the_task_keeps_the_starting_models_name(invoke, tmp_path):
    lines = [f"tu harami hai {n},abusive\nkal milte hain {n},not-abusive" for n in "abcde"]
    (file := tmp_path / "rows.csv").write_text("\n".join(["text,verdict", *lines]))
    options = "--from", "ready:abuse", "--anywhere", "verdict=abusive", "--out", tmp_path / "mine"
    assert invoke(main, "train", file, "--dev", file, *options)[0] == 0
    assert invoke(main, "predict", tmp_path / "mine", file)[1].startswith("text,verdict,abuse_pred,")


def test_the_folder_spells_no_rare_word_of_the_new_rows(hindi, tmp_path):
    texts, labels = rows(20, 2, bengali=True)
    texts[0] += " হারামিরা 9876543210"
    Classifier(start_from=hindi).fit(texts, labels).save(tmp_path)
    description = json.dumps(json.loads((tmp_path / "model.json").read_bytes()), ensure_ascii=False)
    assert "খারাপ" in description
    assert "হারামিরা" not in description
    assert "9876543210" not in description
