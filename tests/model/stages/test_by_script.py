import random

import numpy as np
import pytest

import khichdi
from khichdi import Classifier
from khichdi.data.arrays import examples_of
from khichdi.fit.classifier import fit_classifier
from khichdi.fit.data import TrainingData
from khichdi.fit.distillation import distil
from khichdi.settings import Settings

RUDE, KIND = ["कुत्ता", "हरामी", "कमीना", "बकवास"], ["सुंदर", "प्यारा", "शानदार", "दोस्त"]
FILLER = ["तू", "है", "आज", "कल", "बहुत", "आदमी", "फिल्म", "काम", "लोग", "बात"]
ELSEWHERE = {
    "tu kutta hai": "rude",
    "bahut bakwaas film": "rude",
    "aadmi kameena hai": "rude",
    "bahut sundar kaam": "kind",
    "tu dost hai": "kind",
    "হারামি লোক": "rude",
    "ਬਹੁਤ ਸੁੰਦਰ": "kind",
    "تو حرامی ہے": "rude",
}


@pytest.fixture(scope="module")
def rows():
    choose, labels = random.Random(0), ["rude", "kind"] * 100
    words = ([choose.choice(RUDE if label == "rude" else KIND), *choose.sample(FILLER, 3)] for label in labels)
    return [" ".join(choose.sample(own, 4)) for own in words], labels


@pytest.fixture(scope="module")
def fast(rows):
    return Classifier("fast").fit(*rows)


@pytest.mark.parametrize("preset", ["fast", "default"])
def test_a_model_reads_scripts_that_it_never_saw_and_is_saved_whole(preset, rows, tmp_path):
    model = Classifier(preset, **({"epochs": 1} if preset == "default" else {})).fit(*rows)
    assert dict(zip(ELSEWHERE, model.predict(list(ELSEWHERE)), strict=True)) == ELSEWHERE
    model.save(tmp_path / "model")
    texts = [*ELSEWHERE, *rows[0][:5], ""]
    assert np.array_equal(khichdi.load(tmp_path / "model").predict_proba(texts), model.predict_proba(texts))
    np.testing.assert_allclose(
        [model.predict_proba([text])[0] for text in texts], model.predict_proba(texts), atol=1e-5
    )


@pytest.mark.parametrize(
    ("dressed", "plain"),
    [
        ('<span class="comment-text" dir="auto">तू हरामी</span>', "तू हरामी"),
        ("तू हरामी" + r"\n" * 12, "तू हरामी"),
        ("<b>tu</b> <i>harami</i>", "tu harami"),
        ("".join(f"&#{ord(letter)};" for letter in "tu harami"), "tu harami"),
        ("ᴛᴜ ᴋᴜᴛᴛᴀ", "tu kutta"),
        ("🅷🅰🅸 🅺🅰🅼🅸🅽🅰", "hai kamina"),
    ],
)
def test_markup_and_decoration_do_not_change_which_script_a_text_is_in(fast, dressed, plain):
    np.testing.assert_allclose(*fast.predict_proba([dressed, plain]), atol=1e-5)


def test_reasons_point_at_the_original_characters(fast):
    assert fast.explain(["aaj<br>Haraami aadmi"], most=1)[0][0][:3] == ("Haraami", 7, 14)


def test_a_known_sound_is_evidence_and_a_chance_likeness_is_not(fast):
    assert fast.review(["tu harami hai", "তুই হারামি", "இந்த படம் ரொம்ப மோசம் கால்"]) == [None, None, "unknown"]


def test_a_threshold_holds_in_another_script(rows):
    model = Classifier("fast").fit(*rows)
    with pytest.warns(UserWarning, match="."):
        model.set_threshold([f"{text} new" for text in rows[0][:20]], rows[1][:20], "rude", recall=1)
    least = model.model_.thresholds[0].least
    texts = list(ELSEWHERE)
    assert np.array_equal(model.predict(texts) == "rude", model.predict_proba(texts)[:, 1] >= least)


def test_a_student_reads_by_sound_a_script_that_only_its_teacher_was_trained_in(fast, rows):
    romanised = [f"{text} {number}" for text in ELSEWHERE if text.isascii() for number in range(20)]
    student = Classifier.of(distil(fast.model_, romanised, "fast").student)
    assert student.score(*rows) == 1
    assert distil(fast.model_, rows[0], "fast").student.origin.scripts == ["Devanagari"]


def test_dev_rows_in_another_script_are_scored_and_calibrate_by_sound(fast, rows):
    model = Classifier("fast").fit(*rows, dev=(list(ELSEWHERE), list(ELSEWHERE.values())))
    assert model.held_out_score_ == 1
    assert np.array_equal(model.predict_proba(rows[0]), fast.predict_proba(rows[0]))
    assert not np.array_equal(model.predict_proba(list(ELSEWHERE)), fast.predict_proba(list(ELSEWHERE)))


@pytest.mark.filterwarnings("ignore:With no labels")
@pytest.mark.parametrize("text_rules", [1, 2])
def test_training_can_start_from_a_fast_model_in_another_script(text_rules, rows):
    source = fit_classifier(TrainingData(examples_of(*rows)), Settings(preset="fast", text_rules=text_rules)).model
    gujarati = {code: code + 0x180 for code in range(0x900, 0x980)}
    raw = [f"{text} {filler}".translate(gujarati) for text in rows[0] for filler in FILLER[:2]]
    model = Classifier(start_from=Classifier.of(source)).fit(None, unlabelled=raw)
    assert model.score([text.translate(gujarati) for text in rows[0]], rows[1]) > 0.9


@pytest.mark.parametrize("preset", ["fast", "default"])
def test_a_disguised_word_scores_as_the_plain_one(preset, comments):
    texts, moods, _ = zip(*comments, strict=True)
    model = Classifier(preset, **({"epochs": 1} if preset == "default" else {})).fit(texts, moods)
    forms = ["bakwas", "b@kw@s", "b a k w a s", "bak.was", "bákwàs", "b*kw*s", "bakwas<br>", "b4kw4s"]
    probabilities = model.predict_proba([f"{form} movie" for form in forms])
    np.testing.assert_allclose(probabilities, probabilities[[0] * len(forms)], atol=1e-5)


def test_a_rare_script_that_is_itself_the_cue_is_read_as_written(fast, rows):
    gujarati = {code: code + 0x180 for code in range(0x900, 0x980)}
    texts = [text.translate(gujarati) for text in rows[0][:20]]
    model = Classifier("fast").fit(rows[0] + texts[:15], rows[1] + ["not Hindi"] * 15)
    assert (fast.model_.origin.scripts, model.model_.origin.scripts) == (["Devanagari"], ["Devanagari", "Gujarati"])
    assert model.predict([*texts[15:], "tu kutta hai"]).tolist() == ["not Hindi"] * 5 + ["rude"]
