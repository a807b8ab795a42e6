import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from khichdi.data.arrays import examples_of
from khichdi.linear.training import train_ngrams
from khichdi.settings import Settings
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.excerpts import Excerpted
from khichdi.text.scanner import scan
from khichdi.text.scans import Kind
from khichdi.text.words import Batch
from khichdi_kernels.compiling import compiling_late

KNOWN = ["bakwas", "idiot", "ghatiya", "good", "mast", "ms", "बकवास", "कमल", "shit", "kill", "all", "😂", "2", "ab"]
PARTS = [
    *[" "] * 24,
    *"aiubcA12.,!?:@#$*_-'/|(।½😂\n\u200b\u200d\ufe0f\u0301",
    *["bak", "was", "ghat", "iya", "mast", "hit", "b4kw*s", "gooood", "m.s", "i d i o t", "KillAll", "JNU", "..."],
    *["http://", "www.", "&amp;", "<b>", "||", "bаkwаs", "ВАКА", "привет", "ब", "क वा स", "म ल", "हैं", "🇮", "ا ب"],
]
TEXTS = st.lists(st.lists(st.sampled_from(PARTS), max_size=10).map("".join), max_size=3)
VERSIONS = range(1, LATEST_TEXT_RULES + 1)


def every_excerpt(batch, text_rules=LATEST_TEXT_RULES):
    found = scan(batch, text_rules)
    words = np.flatnonzero(found.kinds != Kind.PUNCTUATION)
    rows = found.offsets.searchsorted(words, "right") - 1
    firsts, lasts = np.nonzero(np.triu(rows[:, None] == rows))
    return Excerpted(batch, text_rules, rows=rows[firsts], tokens=np.column_stack([words[firsts], words[lasts] + 1]))


@pytest.fixture(scope="module")
def models():
    examples = examples_of([f"{word} {other}" for word in KNOWN for other in KNOWN[:4]], ["yes", "no"] * 2 * len(KNOWN))
    folds = np.arange(len(examples.texts)) % 2
    return {version: train_ngrams(examples, folds, Settings(text_rules=version))[0] for version in VERSIONS}


@settings(max_examples=300)
@given(TEXTS, st.sampled_from(VERSIONS))
@example(["KillAll JNU\u200bmast", "KillAllكيا:"], LATEST_TEXT_RULES)
@example(["www.हैं.म"], 2)
def test_an_excerpt_scores_as_a_text_of_its_own(models, texts, text_rules):
    excerpted = every_excerpt(Batch(texts), text_rules)
    model = models[text_rules]
    np.testing.assert_allclose(model.scores(excerpted), model.scores(list(excerpted)), atol=1e-6)


@settings(max_examples=30)
@given(TEXTS)
@example(["mast ½"])
def test_plain_python_which_checks_every_index_gives_the_same_scores(models, texts):
    model = models[LATEST_TEXT_RULES]
    with compiling_late(characters=10**9):
        plain = model.scores(every_excerpt(Batch(texts)))
    assert np.array_equal(plain, model.scores(every_excerpt(Batch(texts))))


@given(TEXTS)
def test_the_code_points_are_those_of_the_strings(texts):
    excerpted = every_excerpt(Batch(texts))
    strings = Batch(excerpted)
    assert strings[: len(texts)] == texts
    assert np.array_equal(excerpted.lengths, strings.lengths)
    assert np.array_equal(excerpted.code_points, strings.code_points)


@pytest.mark.parametrize(
    ("text", "read_again"),
    [
        ("kya mast,movie...hai😂 ये है", []),
        ("ghat.iya hai", ["ghat", "iya", "iya hai"]),
        ("#BakwasMovie", ["Bakwas", "BakwasMovie", "Movie"]),
        ("<b>mast</b>", ["mast"]),
    ],
)
def test_only_an_excerpt_that_cuts_through_a_rule_is_read_again(text, read_again):
    excerpted = every_excerpt(Batch([text]))
    assert list(excerpted.some(1 + np.flatnonzero(~excerpted.reads_alike))) == read_again


def test_the_excerpts_of_a_skipped_text_leave_the_others_alone(models):
    batch = Batch(["ghat.iya mast good", "b4kw*s idiot ab", "kill all"])
    model = models[LATEST_TEXT_RULES]
    skipping = every_excerpt(batch.skipping([1]))
    assert skipping.is_needed.sum() == len(skipping) - len(every_excerpt(Batch([batch[1]])))
    needed = skipping.is_needed
    assert np.array_equal(model.scores(skipping)[needed], model.scores(every_excerpt(batch))[needed])
