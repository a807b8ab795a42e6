"""A short command runs the text kernels as plain Python, which must change nothing."""

import subprocess
import sys
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import khichdi
from khichdi.compat.text_rules import FIRST_TEXT_RULES
from khichdi.linear.features import View
from khichdi.linear.inventory import grams_in, terms_in
from khichdi.rules.phrases import Phrases
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.readings import readings_of
from khichdi.text.scanner import scan
from khichdi.text.screening import screen
from khichdi.text.scripts import main_scripts
from khichdi.text.words import end_to_end
from khichdi_kernels.compiling import Kernel, compiling_late, text_kernel

PARTS = [
    *"abcXYZé 019.,@#$*_-'!।\n😂🏽♂\u200d\ufe0f\u0301\0",
    *[
        "bakwas",
        "b4kw*s",
        "gooood",
        "i.d.i.o.t",
        "k u t t a",
        "#BakwasMovie",
        "KillAll99",
        "a_b",
        "||",
        "http://t.co/x",
        "www.",
        "&amp;",
        "<b>",
    ],
    *[
        "bаkwаs",
        "ВАКА",
        "बकवास",
        "ब क वा स",
        "र्\u200d",
        "படம்",
        "ொ",
        "അവന്\u200d",
        "كيا",
        "🇮🇳",
        "1,000",
        "a" * 300,
        "%e0",
    ],
]
INDIC = st.characters(min_codepoint=0x900, max_codepoint=0xDFF)
TEXTS = st.lists(
    st.lists(st.sampled_from(PARTS) | INDIC | st.characters(exclude_categories=()), max_size=12).map("".join),
    max_size=3,
)


def assert_same_both_ways(work):
    compiled = work()
    with compiling_late(10**9), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "dispatcher", property(lambda kernel: pytest.fail(f"{kernel.__name__} was compiled")))
        np.testing.assert_equal(work(), compiled)


@settings(max_examples=80)
@given(TEXTS, st.sampled_from(range(FIRST_TEXT_RULES, LATEST_TEXT_RULES + 1)))
def test_texts_are_read_alike(texts, text_rules):
    assert_same_both_ways(lambda: [scan(texts, text_rules), screen(texts), main_scripts(texts)])


@pytest.fixture(scope="module")
def model(comments):
    texts, moods, _ = zip(*comments, strict=True)
    return khichdi.Classifier("fast").fit([*texts, "bakwas good idiot"], [*moods, moods[0]])


@settings(max_examples=30)
@given(TEXTS)
def test_a_model_scores_alike_and_finds_the_same_phrases(model, texts):
    phrases = Phrases([["bakwas"], ["good", "a"], ["😂"]], [False] * 3)
    assert_same_both_ways(lambda: [model.predict_proba(texts), model.review(texts), phrases.find(texts)])


@settings(max_examples=30)
@given(TEXTS, st.integers(1, 7), st.booleans())
def test_training_finds_the_same_features(texts, longest_gram, by_sound):
    view = View(longest_gram, LATEST_TEXT_RULES, by_sound)

    def features():
        terms = terms_in(texts, view)
        grams = grams_in(terms.words, terms.is_word, view)
        return [terms.keys, terms.texts_by_term.indices, grams.keys, grams.depths, grams.terms_by_feature.toarray()]

    assert_same_both_ways(features)


@pytest.mark.parametrize(("is_cached", "in_between"), [(True, "compiled"), (False, "plain")])
def test_a_kernel_is_compiled_once_enough_was_read(is_cached, in_between):
    kernel, ways = text_kernel(lambda: "plain"), []
    kernel.dispatcher, kernel.was_compiled = lambda: "compiled", is_cached
    with compiling_late(10, patience=10):
        for _ in range(3):
            end_to_end(["7 chars"])
            ways.append(kernel())
    assert ways == ["plain", in_between, "compiled"]


@pytest.mark.parametrize(("rows", "compiles"), [(1, False), (1000, True)])
def test_a_command_imports_numba_only_for_many_rows(fixtures, rows, compiles):
    command = [sys.executable, "-X", "importtime", "-m", "khichdi", "predict", fixtures / "released/models/from-fast"]
    finished = subprocess.run(command, input="kya mast movie hai\n" * rows, capture_output=True, text=True, check=True)
    assert ("numba" in finished.stderr) == compiles


@pytest.mark.parametrize(
    "unit",
    [
        "a ",
        "i u ",
        "a.",
        "a.. ",
        "a_ab",
        "#aB",
        "Abc",
        "abc12Ab",
        "a__",
        "@a",
        "$!",
        "a'",
        "1.",
        "क ",
        "\u0301",
        "👍\u200d",
    ],
)
def test_the_work_grows_no_faster_than_the_text(unit):
    def lines_run(copies):
        events = count()

        def trace(*_):
            next(events)
            return trace

        with compiling_late(10**9):
            scan([unit], LATEST_TEXT_RULES)  # learns its characters
            sys.settrace(trace)
            try:
                readings_of(scan([unit * copies], LATEST_TEXT_RULES))
            finally:
                sys.settrace(None)
        return next(events)

    assert lines_run(200) < 2.5 * lines_run(100)
