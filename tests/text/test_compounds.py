import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import khichdi
from khichdi import Classifier, tokenize
from khichdi.compat.text_rules import TEXT_RULES_OF_OLD_WORD_RULES
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.scanner import scan
from khichdi.text.tokens import sentences_of

NAMES = {
    "kill_all_muslims": "kill all muslims",
    "kill__all": "kill all",
    "KillAllMuslims": "kill all muslims",
    "killALL": "kill all",
    "IHateYou": "i hate you",
    "JNUProtest": "jnu protest",
    "Randhir1985": "randhir 1985",
    "randeep7": "randeep 7",
    "99randeep": "99 randeep",
    "Raj99Kumar": "raj 99 kumar",
    "तू_कमीना९९": "तू कमीना 99",
    "முட்டாள்_007": "முட்டாள் 007",
    "#Match2025": "# match 2025",
}
WHOLE = [
    "b4",
    "4k",
    "2024",
    "mp3",
    "gr8",
    "10th",
    "2day",
    "iPhone",
    "MLAs",
    "bAkWaS",
    "BaKwAs",
    "b4kw4s",
    "@Kill_All99",
]
WORDS = ["bakwas", "Movie", "MAST", "i", "a", "goood", "42", "1,000", "बुरा", "খুব", "படம்", "بکواس", "😂", "@fan", "it's"]


def read(text, text_rules=LATEST_TEXT_RULES, vocabulary=()):
    return " ".join(sentences_of([text], text_rules, vocabulary)[0])


@pytest.mark.parametrize(("name", "words"), NAMES.items())
def test_a_name_is_read_as_its_words(name, words):
    assert read(f"ok {name} ok") == f"ok {words} ok"
    assert scan([name], LATEST_TEXT_RULES).kinds.tolist() == scan([words], LATEST_TEXT_RULES).kinds.tolist()


def test_the_parts_keep_their_offsets():
    spans = [(token.start, token.end) for token in tokenize("ok Kill_AllMen99")]
    assert spans == [(0, 2), (3, 7), (8, 11), (11, 14), (14, 16)]


@pytest.mark.parametrize("word", WHOLE)
def test_other_words_stay_whole(word):
    assert read(word) == word.lower()


@pytest.mark.parametrize("disguise", ["ChuTiya", "chutiy4", "chu_tiya", "chu__ti_ya", "ch_u_t_iya", "chu||ti||ya"])
def test_a_disguise_that_looks_like_a_name_is_joined_again(disguise):
    assert read(f"tu {disguise} hai", vocabulary={"chutiya"}) == "tu chutiya hai"


@pytest.mark.parametrize(
    ("text", "second", "third"),
    [
        ("KillAll_99 Randhir1985", "killall _ 99 randhir1985", "kill all 99 randhir 1985"),
        ("ka||mi||na", "ka | | mi | | na", "kamina"),
        ("क||मी||ना", "क | | मी | | ना", "कमीना"),
        ("ok||tu kamina||hai", "ok | | tu kamina | | hai", "ok tu kamina hai"),
        ("है||ना || सही ||", "है | | ना | | सही | |", "है | | ना | | सही | |"),
        ("🖕🏽 🤦🏿\u200d♂\ufe0f", "🖕🏽 🤦🏿\u200d♂", "🖕 🤦\u200d♂"),
        ("ب ک و ا س", "ب ک و ا س", "بکواس"),
    ],
)
def test_each_version_keeps_its_tokens(text, second, third):
    assert [read(text, text_rules, {"بکواس"}) for text_rules in (2, 3)] == [second, third]


@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from([" ", "  ", ", ", ". ", "! ", "। ", "\n", " - "]))))
def test_the_third_rules_read_plain_text_as_the_second_do(parts):
    text = "".join(word + gap for word, gap in parts)
    np.testing.assert_equal(scan([text], 3), scan([text], 2))
    assert read(text, 3, WORDS) == read(text, 2, WORDS)


@pytest.fixture(scope="module")
def model(comments):
    texts, moods, _ = zip(*comments, strict=True)
    return Classifier("fast").fit(texts, moods)


def test_a_name_scores_as_its_words(model):
    plain, *others = model.predict_proba(["mast movie", "mast_movie", "MastMovie", "ma||st|| movie"])
    assert np.allclose(others, plain)


def matched(model, texts):
    return [[reason.word for reason in reasons if reason.rule] for reasons in model.explain(texts)]


def test_a_new_rule_covers_names_and_a_saved_one_matches_as_it_did(model, tmp_path):
    texts = ["randeep99", "RandeepHooda", "Randeep", "youtube", "YouTube", "zorba7 randeep"]
    flagged = Classifier.of(model.model_).flag(["randeep", "YouTube"], "bad")
    assert matched(flagged, texts) == [["randeep"], ["Randeep"], ["Randeep"], ["youtube"], ["YouTube"], ["randeep"]]

    description, arrays = flagged.model_.stored()
    for rule in description["rules"]:
        rule["text_rules"] = TEXT_RULES_OF_OLD_WORD_RULES
    older = Classifier.of(type(model.model_).restore(arrays, **description)).flag("zorba", "bad")
    older.save(tmp_path)
    expected = [[], [], ["Randeep"], ["youtube"], ["YouTube"], ["zorba", "randeep"]]
    assert matched(older, texts) == matched(khichdi.load(tmp_path), texts) == expected
