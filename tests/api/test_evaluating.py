from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score

import khichdi
from khichdi.reports.document import ResultTable
from khichdi.runtime.console import printable


@pytest.fixture(scope="module")
def frame(comments):
    return pd.DataFrame(comments, columns=["text", "mood", "topic"])


@pytest.fixture(scope="module")
def model(frame):
    return khichdi.Classifier("fast").fit(frame.text[:120], frame.mood[:120])


def cells_in(html):
    """The text of each <td>, which must hold no markup."""
    cells, inside, parser = [], [], HTMLParser()

    def opened(tag, _):
        assert not inside or tag == "wbr"
        if tag == "td":
            inside.append(tag)
            cells.append("")

    parser.handle_starttag, parser.handle_endtag = opened, lambda _: inside.clear()
    parser.handle_data = lambda text: inside and cells.append(cells.pop() + text)
    parser.feed(html)
    return cells


def test_evaluate_slices_a_model_and_checks_requirements(model, frame):
    test = frame[120:]
    found = khichdi.evaluate(model, test.text, test.mood, by=[test.topic, "script"], require="topic:accuracy>=0.9")
    assert found.passed
    assert found.scores["accuracy"] == model.score(test.text, test.mood)
    assert {each["slice"]: each["rows"] for each in found.scores["slices"]["topic"]} == dict(test.topic.value_counts())
    assert found.tables[-1].rows[0][:2] == ["topic:accuracy>=0.9", "met"]
    with pytest.raises(khichdi.InputError, match="no label of mood is among the model's"):
        khichdi.evaluate(model, test.text, test.topic)


def test_a_tagger_slices_by_language(tagger):
    texts = ["yaar bahut accha nahi", "please watch this", "very good please"]
    found = khichdi.evaluate([1, 1, 0], texts, [0, 1, 0], by="language", tagger=tagger).scores["slices"]["language"]
    assert [(each["slice"], each["accuracy"]) for each in found] == [("HI", 0), ("EN", 1)]
    by_default = khichdi.evaluate([1, 1, 0], texts, [0, 1, 0], by="language").scores["slices"]["language"]
    assert [each["slice"] for each in by_default] == ["hi", "en"]


def test_compare_takes_any_estimator_or_its_predictions(model, frame):
    test, dummy = frame[120:], DummyClassifier().fit(frame.text, frame.mood)
    found = khichdi.compare(dummy, model, test.text, test.mood).scores
    assert (found["winner"], found["p_value"]) == ("B", 0.0001)
    assert khichdi.compare(dummy.predict(test.text), model.predict(test.text), test.text, test.mood).scores == found
    with pytest.raises(khichdi.InputError, match="120 labels and 3 predictions"):
        khichdi.compare(["bad"] * 3, model, test.text, test.mood)


def test_matrices_and_several_tasks_score_as_in_scikit_learn():
    true, predicted = np.random.default_rng(0).integers(2, size=(2, 50, 3))
    scores = khichdi.evaluate(predicted, None, true).scores
    for mean in ("macro", "micro", "weighted"):
        assert scores[f"{mean}_f1"] == pytest.approx(f1_score(true, predicted, average=mean))
    tasks = [pd.DataFrame(each, columns=list("xyz")) for each in (true, predicted)]
    assert khichdi.evaluate(tasks[1], None, tasks[0]).scores["y"]["accuracy"] == (true == predicted)[:, 1].mean()


def test_users_text_stays_text_in_a_notebook():
    labels = ["<b>x", "y&"] * 3
    for found in (
        khichdi.compare(labels[::-1], labels, ["<script>"] * 6, labels),
        khichdi.evaluate(labels, None, labels),
    ):
        assert "<b>x" in cells_in(found._repr_html_())
        assert "<script>" not in found._repr_html_()
        assert "<b>x" in repr(found)


@settings(max_examples=60)
@given(st.text("a_*`|\\<>[]()&;#~$!\nक ", max_size=12))
def test_any_cell_survives_markdown_and_html(text):
    table = ResultTable(["one", "two"], [[text, "1"]])
    assert cells_in(MarkdownIt("js-default").render(table.to_markdown())) == [printable(text).strip(), "1"]
    assert cells_in(table.render("html")) == [text, "1"]


def test_latex_is_escaped():
    lines = ResultTable(["95%", "n"], [[r"[a_b] & {c}\#$", "< 0.001"]]).to_latex().splitlines()
    assert lines[:3] == [r"\begin{tabular}{lr}", r"\toprule", r"95\% & n \\"]
    assert lines[4] == r"{[}a\_b{]} \& \{c\}\textbackslash{}\#\$ & \textless{} 0.001 \\"


def test_probabilities_are_not_scored_as_labels():
    with pytest.raises(ValueError, match=r"has probabilities, such as 0\.7"):
        khichdi.evaluate([0.2, 1.0, 0.7, 0.0], None, [0, 1, 0, 0])
    assert khichdi.evaluate([0.5, 1.5], None, [0.5, 1]).scores["accuracy"] == 0.5


def test_compare_ranks_more_than_two_systems_in_one_table(frame, model):
    test = frame[120:]
    systems = ["good"] * len(test), model, test.mood[::-1].rename("reversed")
    (table,) = khichdi.compare(*systems, test.text, test.mood).tables
    assert {row[0] for row in table.rows} == {"(A) predictions", "(B) Classifier", "(C) reversed"}
    named = khichdi.compare(*systems, texts=test.text, labels=test.mood, names=["one class", "a_model", "noise"])
    assert "(B) a\\_model & 1.0000" in named.to_latex()
    assert khichdi.compare(a=systems[0], b=model, texts=test.text, labels=test.mood).scores["winner"] == "B"
    with pytest.raises(khichdi.InputError, match="3 systems and 1 names"):
        khichdi.compare(*systems, test.text, test.mood, names="ours")
    with pytest.raises(khichdi.InputError, match="two or more systems"):
        khichdi.compare(model, test.text, test.mood)
    with pytest.raises(khichdi.InputError, match="from 2 to 26"):
        khichdi.compare(*systems * 9, test.text, test.mood)
