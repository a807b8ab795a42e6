"""Every kind of report, with long and Indic class names: on a phone, and the advice that it gives."""

import ast
import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import khichdi
from khichdi.cli import app
from khichdi.reports.report import Report

NAMES = {"film": "Offensive_Targeted_Insult_Individual", "food": "புண்படுத்தும் கருத்து", "sport": "आपत्तिजनक नहीं"}
KHICHDI = typer.main.get_command(app)
COMMANDS = {
    "model/report.html": "train train.csv --label kind --label mood --preset fast --out model",
    "threshold.html": "threshold model test.csv --class bad --recall 0.5 --report threshold.html",
    "evaluate.html": "evaluate model test.csv --by kind --require accuracy>0 --report evaluate.html",
    "audit.html": "audit train.csv --label kind --test test.csv --report audit.html",
    "student/report.html": "distil model --unlabelled train.csv --dev test.csv --out student",
    "compare.html": "compare model student test.csv --report compare.html",
    "ranking.html": "compare model student model test.csv --report ranking.html",
    "several/report.html": "train train.csv --label both --multi-label --preset fast --out several",
    "tagger.html": "lid evaluate {released}/models/tagger {released}/tagged.conll --report tagger.html",
}
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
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


def flags_of(words):
    """Of the command that these words start with, and of any under it."""
    command = KHICHDI
    for word in words:
        if not hasattr(command, "commands") or word.startswith("-"):
            break
        command = command.commands[word]
    return flags_under(command)


def flags_under(command):
    flags = {flag for option in command.params for flag in [*option.opts, *option.secondary_opts]}
    return flags.union(["--help"], *map(flags_under, getattr(command, "commands", {}).values()))


def test_every_command_and_flag_that_the_engine_names_exists():
    sources = [path.read_text("utf-8") for path in Path(khichdi.__file__).parent.rglob("*.py")]
    nodes = [
        node for source in sources if "--" in source or "`khichdi " in source for node in ast.walk(ast.parse(source))
    ]
    text = "\n".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    commands = set(re.findall(r"`khichdi ([^`\n]+)`", text))
    assert "evaluate --positive" in commands
    for command in commands:
        assert set(FLAG.findall(command)) <= flags_of(command.split()), command
    of_other_programs = {"--nproc-per-node", "--long"}  # torchrun and zstd
    assert set(FLAG.findall(text)) - flags_of([]) == of_other_programs


@pytest.mark.parametrize("name", COMMANDS)
def test_a_bare_flag_in_a_report_is_one_of_the_command_that_wrote_it(reports, name):
    page = (reports / name).read_text("utf-8").partition("</h1>")[2]
    assert "`" not in page
    assert set(FLAG.findall(re.sub("<code>.*?</code>|<.*?>", " ", page))) <= flags_of(COMMANDS[name].split())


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
