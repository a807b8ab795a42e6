from copy import copy

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from khichdi.model.rules import TEXT_RULES
from khichdi.model.rules.phrases import Phrases
from khichdi.model.rules.rules import Rule, Rules
from khichdi.text.tokens import tokenize_all

WORDS = [
    "kutta",
    "bakwas",
    "go die",
    "go",
    "die hard",
    "don't",
    "कुत्ता",
    "கொலை",
    "आग",
    "അവൻ",
    "🖕",
    "3.5",
    "@ravi",
    "ass",
]
RULES = Rules(Rule(word, 0, 0) for word in WORDS)


def found(text, rules=RULES):
    _, starts, ends, numbers = rules.read([text]).flagged
    return [(rules[at].phrase, text[start:end]) for start, end, at in zip(starts, ends, numbers, strict=True)]


@pytest.mark.parametrize(
    ("phrase", "written"),
    [
        *(("kutta", each) for each in ["KUTTA", "k.u.t.t.a", "k u t t a", "kuttaaaa", "kuuuttttaaa", "kut.ta"]),
        *(("kutta", each) for each in ["kυttа", "𝐤𝐮𝐭𝐭𝐚", "kút\u200bta", "k*tta", "kutt@", "ku77a", "ku<b>tta"]),
        *(("bakwas", each) for each in ["b4kw4s", "bakwa$", "b_a_k_w_a_s"]),
        ("कुत्ता", "कु.त्.ता"),
        ("கொலை", "க\u0bc6\u0bbeலை"),
        ("आग", "अ\u093eग"),
        ("അവൻ", "അവന്\u200d"),
        ("🖕", "🖕🏽"),
        ("don't", "DON’T"),
        ("die hard", "diiie... h4rd"),
    ],
)
def test_a_phrase_is_found_through_its_disguise(phrase, written):
    assert found(f"tu hai ({written}), samjha") == [(phrase, written)]


@pytest.mark.parametrize("text", ["kuttanad", "akutta", "kuta", "कुत्तापन", "@kutta", "www.kutta.com/x", "die very hard"])
def test_only_whole_words_in_a_row_match(text):
    assert found(f"tu {text} hai") == []


def test_phrases_overlap_and_end_with_their_text():
    assert [phrase for phrase, _ in found("go die hard")] == ["go die", "go", "die hard"]
    assert RULES.read(["x"] * 2500 + ["ab die", "hard go"]).flagged.rows.tolist() == [2501]


def test_other_scripts_match_only_when_asked():
    texts = ["बकवास फिल्म", "bakwaas film", "ಬಕ್ವಾಸ್ film", "mast film", "bakwas"]
    for across_scripts, rows in ((True, [0, 1, 2]), (False, [])):
        assert Rules([Rule("bakwas film", 0, 0, across_scripts)]).read(texts).flagged.rows.tolist() == rows


@st.composite
def disguised(draw):
    """Our words and others, with slips in them and anything between them."""
    slips = st.sampled_from(
        [*".-_*'!+@#$ ,/4170", "..", "\u200b", "\u200d", "\u0301", "а", "😂", "&amp;", "ा", "क", "…"]
    )
    words = []
    for word in draw(st.lists(st.sampled_from([*WORDS, "a", "hai", "से", "http://x.y/z"]), min_size=1, max_size=4)):
        at, slip = draw(st.integers(0, len(word) - 1)), draw(slips)
        forms = [word.upper(), slip.join(word), word[:at] + slip + word[at:], word[:at] + slip + word[at + 1 :]]
        forms += [word[:at] + word[at] * copies + word[at:] for copies in (0, 1, 3)]
        words += draw(st.sampled_from(forms)), draw(slips | st.sampled_from([" ", ""]))
    return "".join(words)


PHRASES = Phrases(list(tokenize_all(WORDS, rules=TEXT_RULES)), [False] * len(WORDS))
UNSIEVED = copy(PHRASES)
UNSIEVED._sieve = None


@settings(max_examples=30)
@given(st.lists(disguised(), min_size=10, max_size=10))
@example(["x.don't", "@raviकुत्ता", "x-3.5", "ﬁ ǆ ½ ™ \0", "kutta@", "#KuttaHai", "ku\ud83dtta", "", "कु त् ता"])
def test_the_sieve_loses_no_match(texts):
    assert [each.tolist() for each in PHRASES.find(texts)] == [each.tolist() for each in UNSIEVED.find(texts)]


def test_the_sieve_clears_ordinary_texts():
    texts = ["Sooo good... kya movie hai!!! 😂😂", "it's 10 o clock", "बहुत अच्छा है।", "படம் சூப்பர்", "kutta"]
    assert PHRASES._sieve.passing(texts).tolist() == [4]


@given(st.lists(st.sampled_from(["a1", "bb", "कु", "😂", "Gone", "g.o.n.e", "far away"])), st.sampled_from([" ", "\n"]))
def test_cutting_leaves_the_other_words_and_their_places(words, gap):
    text, kept = gap.join(words), [word for word in words if word[0] not in "Ggf"]
    reading = Rules([Rule("gone"), Rule("far away"), Rule("away")]).read([text])
    assert reading.texts == [gap.join(kept)]
    start = 0
    for word in kept:
        assert text[slice(*reading.as_written(0, start, start + len(word)))] == word
        start += len(word) + 1
