import unicodedata

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from khichdi import tokenize
from khichdi.compat.text_rules import FIRST_TEXT_RULES
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.mojibake import repaired
from khichdi.text.tokens import joined_words, tokenize_all, tokens_of

INDIC = st.characters(min_codepoint=0x900, max_codepoint=0xDFF, exclude_categories=["Cn"])
COMMENTS = st.text(INDIC | st.sampled_from("abcXYZé 019.,@#_'।\n😂🏽♂\u200d\ufe0f"), max_size=40)
ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=40) | COMMENTS


@pytest.mark.parametrize(
    "text",
    [
        "तू बुरा है",
        "তুমি খুব বোকা",
        "படம் நல்லா இல்லை",
        "ਤੂੰ ਬਹੁਤ ਚੰਗਾ",
        "તું ખૂબ સારો",
        "ତୁମେ ବହୁତ ଭଲ",
        "సినిమా చాలా బాగుంది",
        "ಚಿತ್ರ ತುಂಬಾ ಚೆನ್ನಾಗಿದೆ",
        "പടം വളരെ നല്ലത്",
        "تم بہت اچھے",
    ],
)
def test_vowel_signs_stay_in_their_word(text):
    assert tokenize(text) == text.split()


def test_only_a_long_run_of_lone_letters_is_cut_from_the_word_that_follows():
    assert tokenize("i_d_i_o_t_hai m.s.dhoni a b c") == ["idiot", "hai", "m", "s", "dhoni", *"abc"]


@pytest.mark.parametrize(("one", "other"), [("कुल", "कल"), ("பல்", "பல"), ("good", "god"), ("1000", "10")])
def test_different_words_stay_different(one, other):
    assert tokenize(one) != tokenize(other)


@pytest.mark.parametrize(
    "spellings",
    [
        ("\u09dc", "\u09a1\u09bc"),
        ("ক\u09c7\u09be", "ক\u09cb"),
        ("അവ\u0d7b", "അവന്\u200d"),
        ("হঠা\u09ce", "হঠাত্\u200d"),
        ("\u0985\u09beম", "\u0986ম"),
        ("ക\u0d4cതുകം", "ക\u0d57തുകം"),
        ("अ\u093eम", "आम"),
        ("बकवास", "ब.क.वा.स", "ब-क-वा-स"),
        (
            "honey",
            "h\u03bfn\u0435\u0443",
            "\u0397\u039f\u039d\u0395\u03a5",
            "h.\u043e.n.e.y",
            "H*O*N*E*Y",
            "ho\u043eoney",
        ),
        ("idiot", "i/d/i/o/t", "i..d..i..o..t", "i. d. i. o. t.", "i.d-i*o_t"),
        ("ಫ್ಯಾನ್\u200cಗಳು", "ಫ್ಯಾನ್ಗಳು"),
        ("42", "४२", "৪২", "௪௨", "４２"),
        ("idiot", "𝐢𝐝𝐢𝐨𝐭", "id\u200biot", "idiooooooot", "IDIOT", "ｉｄｉｏｔ", "ⓘⓓⓘⓞⓣ", "ɪᴅɪᴏᴛ", "i\u0336d\u00adiot"),
    ],
)
def test_spellings_of_one_word_give_one_token(spellings):
    tokens = [tokenize(spelling) for spelling in spellings]
    assert len(tokens[0]) == 1
    assert all(each == tokens[0] for each in tokens)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("अच्छा है।", ["अच्छा", "है"]),
        ("ভালো।না", ["ভালো", "না"]),
        ("idiot🤡", ["idiot", "🤡"]),
        ("ok 🤦🏽\u200d♂\ufe0f 😂😂", ["ok", "🤦\u200d♂", "😂", "😂"]),
        ("🇮🇳🇧🇩", ["🇮🇳", "🇧🇩"]),
        ("you_idiot", ["you", "idiot"]),
        ("ok [SEP] </s> <pad> HI", ["ok", "sep", "s", "pad", "hi"]),
        ("don’t pay 1,000.50, @a_b", ["don't", "pay", "1,000.50", "@a_b"]),
        ("https://example.org/aदेखो", ["https://example.org/a", "देखो"]),
        ("@a@b बुरा@c @dबुरा a@b.in", ["@a@b", "बुरा", "@c", "@d", "बुरा", "a", "b", "in"]),
        ("pic.twitter.com/aB @@", ["pic.twitter.com/ab"]),
        (
            "M.S.Dhoni, a_b_test x-ray 1.5 u.s.a. a-b",
            ["m", "s", "dhoni", "a", "b", "test", "x", "ray", "1.5", "usa", "ab"],
        ),
        ("привет λογος", ["привет", "λογοσ"]),
        ("", []),
        (" \n\u2028\0", []),
        ("ok \ud83d", ["ok"]),
    ],
)
def test_where_tokens_end(text, tokens):
    assert tokenize(text) == tokens


def test_offsets_point_at_the_word_as_written():
    text = "  𝐢𝐝\u200b𝐢𝐨𝐭!! ﬁne, হঠাত্\u200d।"
    assert [text[word.start : word.end] for word in tokenize(text)] == ["𝐢𝐝\u200b𝐢𝐨𝐭", "ﬁne", "হঠাত্\u200d"]


@given(ANY_TEXT)
def test_offsets_are_in_order_and_within_the_text(text):
    tokens = tokenize(text)
    assert all(word and 0 <= word.start < word.end <= len(text) for word in tokens)
    assert [word.start for word in tokens] == sorted(word.start for word in tokens)


@given(COMMENTS, st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]))
def test_unicode_forms_give_the_same_tokens(text, form):
    assume(repaired(text) is text)  # mojibake is bytes, which no other spelling keeps
    assert tokenize(unicodedata.normalize(form, text)) == tokenize(text)


@given(COMMENTS, st.sampled_from("\u200b\u200c\u2060\ufeff\u00ad\u202e"))
def test_invisible_characters_change_nothing(text, invisible):
    assume(repaired(text) is text)  # mojibake is bytes, which no other spelling keeps
    assert tokenize(invisible.join(text)) == tokenize(text)


@given(st.lists(ANY_TEXT, max_size=5))
def test_texts_in_a_batch_do_not_touch(texts):
    assert list(tokenize_all(map(repaired, texts))) == [tokenize(text) for text in texts]


@given(st.text(st.sampled_from("கஅஒஸரஶ்ொோௌெோௗ কোো ൊൌൗെ ೇೋೕ ୋୗ ේො")), st.sampled_from([FIRST_TEXT_RULES, LATEST_TEXT_RULES]))
def test_the_short_way_to_fold_a_text_agrees_with_the_long_way(text, text_rules):
    short = tokens_of(text, text_rules)
    long = tokens_of(f"{text} \u200b", text_rules)  # what is invisible takes the long way
    assert [(word, word.start, word.end) for word in short] == [(word, word.start, word.end) for word in long]


@given(st.lists(ANY_TEXT, max_size=4))
def test_joined_words_are_the_tokens_with_a_space_after_each(texts):
    expected = ["".join(f"{word} " for word in words) for words in tokenize_all(texts)]
    assert list(joined_words(texts, LATEST_TEXT_RULES)) == expected
