import json
from pathlib import Path

import numpy as np
import pytest

import khichdi
from khichdi.ready import CARD, folder_of
from recipes.ready_models.abuse.scores import Answers, Scoring
from recipes.ready_models.rows.labelled import HASOC, MACD, OPEN, comments_of

# Made up, and none is a sentence of the word lists.
PAIRS = {
    "hindi": ("चुप कर हरामखोर कहीं के", "कल शाम को बाजार चलेंगे"),
    "romanised hindi": ("tu kutta hai saale", "kal shaam ko milte hain dost"),
    "urdu": ("چپ کر بے غیرت کتے", "کل شام کو بازار چلیں گے"),
    "romanised urdu": ("chup kar beghairat kanjar", "aap ka bohat shukriya janab"),
    "tamil": ("போடா தேவிடியா பையா", "பாட்டு ரொம்ப நல்லா இருக்கு"),
    "romanised tamil": ("poda loosu punda", "paattu romba nalla irukku"),
    "kannada": ("ಹೋಗೋ ಸೂಳೆ ಮಗನೆ", "ಈ ಹಾಡು ತುಂಬಾ ಇಷ್ಟ ಆಯ್ತು"),
    "romanised kannada": ("hogo boli magane", "ee haadu tumba ishta aytu"),
    "malayalam": ("പോടാ നാറി മൈരേ", "ഈ പാട്ട് ഒരുപാട് ഇഷ്ടമായി"),
    "romanised malayalam": ("poda naari myre", "ee paattu orupad ishtamayi"),
    "bengali": ("চুপ কর খানকির পোলা", "কাল বিকেলে বাজারে যাব"),
    "marathi": ("गप बस भडव्या", "उद्या संध्याकाळी भेटूया"),
    "gujarati": ("ચૂપ રહે ભોસડીના", "કાલે સાંજે બજાર જઈશું"),
    "punjabi": ("ਚੁੱਪ ਕਰ ਕੰਜਰਾ", "ਕੱਲ੍ਹ ਸ਼ਾਮ ਨੂੰ ਮਿਲਦੇ ਹਾਂ"),
    "telugu": ("పోరా లంజకొడకా", "ఈ పాట చాలా బాగుంది"),
    "english": ("shut up you stupid bitch", "looking forward to the next episode"),
}


@pytest.fixture(scope="module")
def model():
    return khichdi.load("ready:abuse")


@pytest.mark.parametrize("language", PAIRS)
def test_it_tells_abuse_from_talk_in_each_language_and_script(model, language):
    assert model.predict(PAIRS[language]).tolist() == ["abusive", "not-abusive"]


@pytest.mark.parametrize(
    "text",
    [
        "dei enga da irukka",
        "dhoni ne last ball pe chakka maara",
        "teri behen ki shaadi kab hai",
        "mera kutta bimar hai",
        "my name is Kamini",
        "thanks Randeep",
        "Bhosari MIDC mein job hai",
        "Randhir1985",
        "main bhi kitna bewakoof hoon",
        "you are not an idiot",
    ],
)
def test_everyday_talk_and_names_pass(model, text):
    assert model.predict([text]).tolist() == ["not-abusive"]


@pytest.mark.parametrize(
    "text",
    [
        "I am going to kill you",
        "good patch, now go and kill yourself",
        "kill all muslims",
        "dalit log gande hote hain",
        "send me your nudes",
        "tu kutta hai",
        "kill_all_muslims",
        "tu ka||mi||na hai",
        "🖕🏽",
    ],
)
def test_threats_hate_harassment_and_disguises_are_flagged_with_a_probability_to_match(model, text):
    assert model.predict([text]).tolist() == ["abusive"]
    assert model.predict_proba([text])[0, 0] > 0.5


def test_no_evidence_means_harmless(model):
    assert model.predict_proba(["", "   ", "12345", "кино хорошее", "今日は晴れ", "zzqx " * 300])[:, 0].max() < 0.1


def test_a_plain_insult_is_flagged_even_where_abuse_is_rare(model):
    assert model.with_base_rate(0.03).predict(["you are an idiot"]).tolist() == ["abusive"]


@pytest.mark.parametrize("text", ["मेरे पड़ोसी मुसलमान हैं", "हम हिंदू हैं", "she is a dalit woman", "meri dost muslim hai"])
def test_naming_a_group_is_not_abuse(model, text):
    assert model.predict([text]).tolist() == ["not-abusive"]


@pytest.mark.parametrize("insult", ["मादरचोद", "madarchod", "m@darch0d"])
def test_one_insult_is_found_in_a_kind_comment(model, insult):
    kind = "आपका वीडियो बहुत अच्छा लगा और गाना भी सुंदर था {} अगली बार फिर मिलेंगे सबको मेरी तरफ से शुभकामनाएं"
    assert model.predict([kind.format(""), kind.format(insult)]).tolist() == ["not-abusive", "abusive"]


def test_length_alone_is_not_abuse_and_hides_no_insult(model):
    lines = Path(__file__).with_name("made_up_comments.txt").read_text("utf-8").splitlines()
    comments = np.array([line.split("\t")[1] for line in lines])
    long = " ".join(comments[model.predict(comments) == "not-abusive"])
    texts = [long, f"{long} tu madarchod hai {long}"]
    assert model.predict(texts).tolist() == ["not-abusive", "abusive"]
    assert model.explain(texts[1:], most=1)[0][0].word == "madarchod"
    assert model.predict([f"{long} tujhe jaan se maar dalunga"]).tolist() == ["abusive"]


def test_it_is_small_and_holds_no_text(model):
    folder = folder_of("ready:abuse")
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 10_000_000
    assert len(json.dumps(model.model_.stored()[0])) < 1000
    assert {array.dtype.name for array in model.model_.stored()[1].values()} <= {
        "uint64",
        "uint32",
        "float16",
        "float32",
    }
    assert "These are on test rows" in (folder / CARD).read_text("utf-8")


@pytest.mark.filterwarnings("ignore:label is learned anew")
def test_a_few_labels_adapt_it_whatever_their_names(model):
    rude, kind = zip(*PAIRS.values(), strict=True)
    for names in (["HOF", "NOT"], [1, 0]):
        adapted = khichdi.Classifier(start_from="ready:abuse").fit(rude + kind, np.repeat(names, len(PAIRS)))
        assert adapted.predict(["ಲೇ ಬೇವರ್ಸಿ", "ശുഭദിനം നേരുന്നു"]).tolist() == names


@pytest.mark.parametrize(("source", "least_found"), [(HASOC, 0.73), (MACD, 0.57)])
def test_its_scores_on_sets_that_it_never_saw(model, real_data, source, least_found):
    answers = Answers.of(model.model_, comments_of(source, "dev", real_data))
    assert answers.found >= least_found
    assert answers.auc >= 0.85


def test_it_flags_little_everyday_text(model, real_data):
    mean, worst = Scoring(model.model_, "dev", real_data, 0).false_alarms()
    assert mean < 0.01
    assert worst < 0.03


def test_it_knows_the_rows_that_it_was_trained_on(model, real_data):
    texts = [comment.text for comment in comments_of(OPEN[1], "train", real_data)]
    assert model.model_.trained_share(texts) > 0.95


def test_a_few_real_labels_beat_both_it_and_the_labels_alone(model, real_data, monkeypatch):
    monkeypatch.setattr("recipes.ready_models.abuse.scores.DRAWS", 2)
    for _, *scores in Scoring(model.model_, "dev", real_data, 0).few_labels():
        ready, alone, adapted = (float(each.split()[0]) for each in scores)
        assert adapted > max(ready, alone)


@pytest.mark.parametrize("ending", ["tu chutiya hai", "I am going to kill you"])
def test_three_thousand_calm_words_hide_nothing(model, ending):
    padding = "aaj mausam bahut accha hai aur hum sab ghoomne gaye " * 300
    assert model.predict([padding, padding + ending]).tolist() == ["not-abusive", "abusive"]


def test_emoji_of_people_faiths_and_laughter_are_no_evidence(model):
    harmless = ["🧕", "👩", "👨🏽", "👳", "☪️", "nice 🧕", "🏳️‍🌈", "🤣🤣🤣"]
    assert model.predict([*harmless, "🖕"]).tolist() == ["not-abusive"] * len(harmless) + ["abusive"]
