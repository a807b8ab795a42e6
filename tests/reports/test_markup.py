"""Every kind of report, 390 pixels wide, with long and Indic class names."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

from khichdi.cli import app
from khichdi.reports.report import Report

NAMES = {"film": "Offensive_Targeted_Insult_Individual", "food": "புண்படுத்தும் கருத்து", "sport": "आपत्तिजनक नहीं"}
COMMANDS = {
    "model/report.html": "train train.csv --label kind --label mood --preset fast --out model",
    "threshold.html": "threshold model test.csv --class bad --recall 0.5 --report threshold.html",
    "evaluate.html": "evaluate model test.csv --by kind --require accuracy>0 --report evaluate.html",
    "audit.html": "audit train.csv --label kind --test test.csv --report audit.html",
    "student/report.html": "distil model --unlabelled train.csv --dev test.csv --out student",
    "compare.html": "compare model student test.csv --report compare.html",
    "several/report.html": "train train.csv --label both --multi-label --preset fast --out several",
    "tagger.html": "lid evaluate {released}/models/tagger {released}/tagged.conll --report tagger.html",
}
TOO_WIDE = """[...document.querySelectorAll("html, .scroll")].filter(each => each.scrollWidth > each.clientWidth)
    .map(each => each.innerText.slice(0, 80))"""
# A word that a line's end cuts has two boxes. After an underscore or a hyphen, it may be cut.
CUT_WORDS = r"""() => {
    const walk = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range(), cut = [];
    while (walk.nextNode()) for (const word of walk.currentNode.data.matchAll(/[\p{L}\p{M}]+/gu)) {
        range.setStart(walk.currentNode, word.index);
        range.setEnd(walk.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) cut.push(word[0]);
    }
    return cut;
}"""


@pytest.fixture(scope="module")
def reports(comments, tmp_path_factory, pytestconfig):
    rows = pd.DataFrame(comments, columns=["text", "mood", "kind"]).replace({"kind": NAMES})
    rows["both"] = rows.mood + "," + rows.kind
    with chdir(folder := tmp_path_factory.mktemp("reports")):
        rows[:200].to_csv("train.csv", index=False)
        rows[197:].assign(kind=np.roll(rows.kind[197:], 1)).to_csv("test.csv", index=False)
        for line in COMMANDS.values():
            words = [word.format(released=pytestconfig.rootpath / "tests/fixtures/released") for word in line.split()]
            app(words, standalone_mode=False)
    return folder


def test_each_opens_with_a_verdict_and_needs_no_sideways_scrolling(phone, reports):
    for name in COMMANDS:
        phone.goto((reports / name).as_uri())
        assert (name, phone.evaluate(TOO_WIDE), phone.evaluate(CUT_WORDS)) == (name, [], [])
        assert phone.locator(".verdict, table").first.inner_text().startswith("Verdict"), name


def test_class_names_are_whole_in_the_matrix_and_the_legend(phone, reports):
    phone.goto((reports / "evaluate.html").as_uri())
    matrix, names = phone.locator(".matrix").first, sorted(NAMES.values())
    assert matrix.locator("tbody th").all_inner_texts() == names
    assert matrix.locator("thead th:visible").all_inner_texts()[1:] == names
    assert phone.locator(".legend").first.locator("span + span").all_inner_texts() == names


def test_tables_and_matrices_of_any_size_fit(phone, tmp_path):
    report, random = (
        Report("A_title_with_no_space_in_it_that_is_far_too_long_for_a_phone.csv"),
        np.random.default_rng(0),
    )
    cells = ["7", "0.953", "+0.012 (-0.003 to +0.027)", "WWW", *NAMES.values(), "x" * 300, "", "😂" * 30, "ಚೆನ್ನಾಗಿದೆ"]
    for columns in [*range(1, 10)] * 3:
        report.table(random.choice(["", "precision", "95% interval"], columns), random.choice(cells, (2, columns)))
    for classes in (2, 3, 5, 7, 9, 12, 20):
        for names in (["0", "1"], ["HOF", "NOT"], ["negative"], list(NAMES.values())):
            for most in (9, 90_000):
                report.matrix((names * classes)[:classes], random.integers(most, size=(classes, classes)))
    report.save(tmp_path / "report.html")
    phone.goto((tmp_path / "report.html").as_uri())
    assert phone.evaluate(TOO_WIDE) == []
