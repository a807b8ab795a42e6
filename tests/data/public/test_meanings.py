import json
import random

import pytest

import khichdi
from khichdi.cli import main
from khichdi.data.public import parts

WORDS = ["kal", "ghar", "baat", "aaj", "dekho", "bhai", "gaana", "chalo", "khana", "paani", "raat", "din"]
MARKS = {"none": "mast", "religion": "nafrat", "callToViolence": "maarunga"}


def made_up(rows, seed):
    choose = random.Random(seed)
    return [(" ".join([*choose.sample(WORDS, 5), MARKS[kind]]), kind) for kind in list(MARKS) * (rows // 3)]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    texts, types = zip(*made_up(90, seed=0), strict=True)
    kinds = [{"none": [], "religion": ["hate"], "callToViolence": ["threat"]}[name] for name in types]
    abuse = ["abusive" if labels else "not-abusive" for labels in kinds]
    khichdi.Classifier("fast").fit(texts, {"abuse": abuse, "kinds": kinds}).save(folder / "kinds")
    khichdi.Classifier("fast").fit(texts, ["toxic" if labels else "clean" for labels in kinds]).save(folder / "own")
    return folder


@pytest.fixture
def run(invoke, models, tmp_path, monkeypatch):
    """THAR judges hate alone, and HASOC no kind."""
    splits = [made_up(60, seed) for seed in (1, 2, 3)]
    hate = {"religion": "AntiReligion", "none": "Non-AntiReligion", "callToViolence": "Non-AntiReligion"}
    thar = [[[text, hate[kind]] for text, kind in rows] for rows in splits]
    hasoc = [[[f"{text} ji", "NOT" if kind == "none" else "HOF"] for text, kind in rows] for rows in splits]
    monkeypatch.setitem(parts._COMMENTS, "thar", parts._Comments(lambda *_: thar))
    monkeypatch.setitem(parts._COMMENTS, "hasoc2019_hi", parts._Comments(lambda _: hasoc))
    monkeypatch.setattr(parts, "require_data", lambda *_: tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(line):
        code, printed, _ = invoke(main, *line.replace("@", f"{models}/").split())
        assert not code
        return json.loads(printed)["tasks"] if "--json" in line else printed

    return run


def test_a_filter_is_scored_with_no_map(run):
    assert run("evaluate @own hasoc2019_hi --json")["label"]["confusion"] == [[20, 0], [0, 40]]
    assert list(run("evaluate @kinds hasoc2019_hi --json")) == ["abuse"]


def test_a_users_map_comes_first(run):
    assert run("evaluate @own hasoc2019_hi --map HOF=clean --map NOT=toxic --json")["label"]["accuracy"] == 0


def test_only_the_kinds_that_a_set_judges_are_scored(run):
    kinds = run("evaluate @kinds thar:latin --json")["kinds"]
    assert (kinds["labels"], kinds["macro_f1"], kinds["auc"]) == (["hate"], 1, 1)
    assert run("compare @kinds @kinds thar:latin --json")["kinds"]["f1_by_class"] == {"hate": {"a": 1, "b": 1}}
    assert "recall of hate" in run("threshold @kinds thar:latin --class hate --recall 0.5 --out strict")


def test_filters_with_other_names_are_compared_at_a_base_rate(run):
    scores = run("compare @kinds @own hasoc2019_hi --base-rate abusive=0.4 --json")["abuse"]
    assert (scores["a"], scores["b"], scores["scores"]["auc"]["b"]) == (1, 1, 1)
    assert run("compare @kinds @own hasoc2019_hi --base-rate abusive=0.00000001 --json")["abuse"]["b"] < 1


def test_training_from_a_filter_keeps_its_labels(run):
    run("train thar:latin hasoc2019_hi --from @kinds --out adapted")
    classes = khichdi.load("adapted").classes_
    assert {task: list(labels) for task, labels in classes.items()} == {
        "abuse": ["abusive", "not-abusive"],
        "kinds": ["hate"],
    }
