import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi import tokenize
from khichdi.compat.text_rules import FIRST_TEXT_RULES
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.scanner import scan
from khichdi.text.tokens import sentences_of


@pytest.mark.parametrize(
    ("text", "tokens", "written"),
    [
        ("bakwas<br><br>movie", "bakwas movie", None),
        ("bakwas<BR />movie</p>", "bakwas movie", None),
        ("bakwas&lt;br&gt;movie", "bakwas movie", None),
        ('<a href="https://example.org/?a=1&amp;t=2">2:10</a> mast', "2 10 mast", None),
        ("a &lt; b &amp;amp; c&nbsp;d", "a b c d", None),
        (r"bakwas\nmovie\r\n\\nhai\tji", "bakwas movie hai ji", None),
        ("id<b></b>iot", "idiot", "id<b></b>iot"),
        ("it&#39;s &#2340;&#x942; caf&eacute;", "it's तू cafe", "it&#39;s &#2340;&#x942; caf&eacute;"),
        ("#BakwasMovie #JNUProtest #bakwas", "bakwas movie jnu protest bakwas", "Bakwas Movie JNU Protest bakwas"),
        ("है|ना हां/ना", "है ना हां ना", None),
        ("g h a t i y a film", "ghatiya film", "g h a t i y a film"),
        ("ghátíyà børing", "ghatiya boring", "ghátíyà børing"),
        ("goood sweeeet looove sooo", "good sweet love so", "goood sweeeet looove sooo"),
        ("ب\u0643واس ب\u064fرا کي", "ب\u06a9واس برا کی", "ب\u0643واس ب\u064fرا کي"),
    ],
)
def test_markup_and_spelling_are_undone_and_offsets_index_the_original(text, tokens, written):
    found = tokenize(text)
    assert found == tokens.split()
    assert " ".join(text[token.start : token.end] for token in found) == (written or tokens)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("нет", "нет"),
        ("он сказал нет, Москва", "он сказал нет , москва"),
        ("και ok", "και ok"),
        ("2024 b4 4k video", "2024 b4 4k video"),
        ("me@example.org", "me @ example . org"),
        ("5*3", "5 * 3"),
        ("i am a fan", "i am a fan"),
        ("y r u a fool", "y r u a fool"),
        ("I <3 u", "i < 3 u"),
        ("x < y > z", "x < y > z"),
        ("a<b and c>d", "a < b and c > d"),
        ("<pad> </s>", "< pad > < / s >"),
        ("rock&roll; R&D", "rock & roll ; r & d"),
        (r"C:\new\table", r"c : \ new \ table"),
        ("film.bakwas hai", "film . bakwas hai"),
        ("iPhone McDonald", "iphone mcdonald"),
    ],
)
def test_honest_text_loses_no_word_and_gains_none(text, tokens):
    vocabulary = {"het", "ba", "ak", "zoza", "se", "film", "bakwas", "meaexample"}
    assert sentences_of([text], LATEST_TEXT_RULES, vocabulary) == [tokens.split()]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("b@kw@s b4kw4s bakwa$ film", "bakwas bakwas bakwas film"),
        ("ghat.iya, gha-ti_ya!", "ghatiya , ghatiya !"),
        ("h*r*mi har*m* gh#tiya", "harami harami ghatiya"),
        ("masss saaala", "mass sala"),
        ("तू ह रा मी है हरा.मी", "तू हरामी है हरामी"),
    ],
)
def test_a_vocabulary_settles_what_a_disguise_means(text, meant):
    vocabulary = {"bakwas", "ghatiya", "harami", "mass", "sala", "हरामी"}
    assert sentences_of(["", text, "ok"], LATEST_TEXT_RULES, vocabulary) == [[], meant.split(), ["ok"]]


PIECES = [
    "<br>",
    "&amp;",
    "&#x1F602;",
    "&#0;",
    "&#xD800;",
    "\\n",
    "#",
    "Ab",
    "a",
    " ",
    ".",
    "*",
    "@",
    "4",
    "ooo",
    "रा",
    "😂",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=4))
def test_a_text_reads_the_same_in_any_batch_and_its_spans_lie_within_it(texts):
    vocabulary = {"aaaa", "abab", "abaa", "रारारा"}
    together = sentences_of(texts, LATEST_TEXT_RULES, vocabulary)
    assert together == [sentences_of([text], LATEST_TEXT_RULES, vocabulary)[0] for text in texts]
    for text in texts:
        assert all(0 <= start < end <= len(text) for start, end in scan([text], LATEST_TEXT_RULES).spans)


def test_the_first_rules_stay_as_they_were():
    assert sentences_of(["a<br>goood"], FIRST_TEXT_RULES, {"good"}) == [["a", "<", "br", ">", "god"]]


def test_a_hashtag_as_long_as_a_text_may_be_is_cut_in_one_pass():
    assert sentences_of(["#" + "Ab" * 499_999]) == [["#", *["ab"] * 499_999]]
    assert tokenize("#SeeThisHttp://example.org/A") == ["see", "this", "http://example.org/a"]


def test_a_vocabulary_reads_many_texts_a_few_at_a_time(monkeypatch):
    sizes = []
    monkeypatch.setattr(
        "khichdi.text.readings.scan", lambda some, text_rules: sizes.append(len(some)) or scan(some, text_rules)
    )
    assert sentences_of(["b4kw4s"] * 5000, LATEST_TEXT_RULES, {"bakwas"}) == [["bakwas"]] * 5000
    assert max(sizes) < 5000
