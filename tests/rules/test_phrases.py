from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi.rules.rule import Rule
from khichdi.rules.rules import Rules
from khichdi.text.sounds import sound_keys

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
        ("kutta", "Kutta’s"),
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


@given(st.lists(st.text("kuta.7* 🖕", max_size=12) | st.sampled_from(WORDS), max_size=6))
def test_a_text_matches_as_it_does_alone(texts):
    rows, starts, ends, numbers = RULES.read(texts).flagged
    together = [
        (RULES[at].phrase, texts[row][start:end])
        for row, start, end, at in zip(rows, starts, ends, numbers, strict=True)
    ]
    assert together == [match for text in texts for match in found(text)]


@given(st.lists(st.sampled_from(["a1", "bb", "कु", "😂", "Gone", "g.o.n.e", "far away"])), st.sampled_from([" ", "\n"]))
def test_cutting_leaves_the_other_words_and_their_places(words, gap):
    text, kept = gap.join(words), [word for word in words if word[0] not in "Ggf"]
    findings = Rules([Rule("gone"), Rule("far away"), Rule("away")]).read([text])
    assert findings.texts == [gap.join(kept)]
    start = 0
    for word in kept:
        assert text[slice(*findings.as_written(0, start, start + len(word)))] == word
        start += len(word) + 1


def test_remembered_words_match_as_new_ones_do_even_when_they_share_a_slot():
    words = ["".join(each) for each in product("kptmnrlv", "aiu", "kptmnrlv", "aiu", "kptmnrlv", "aiu")]
    rules, keys = Rules(Rule(word, 0, 0, True) for word in words[::50]), sound_keys(words)
    wanted = set(keys[::50])
    expected = [row for row, key in enumerate(keys) if key in wanted]
    for _ in range(2):
        assert sorted(set(rules.read(words).flagged.rows.tolist())) == expected
