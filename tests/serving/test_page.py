import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from khichdi import Classifier
from khichdi.model.decisions import Threshold
from khichdi.model.folders import open_classifier, open_tagger
from khichdi.model.stages.chain import innermost
from khichdi.rules.rule import Rule
from khichdi.rules.rules import Rules
from khichdi.serving.service import Service

expect.set_options(timeout=30_000)


@pytest.fixture
def page(phone, serve, folder):
    """With an answer on show, and a clock that a test can move."""
    phone.clock.install()
    phone.goto(serve(Service(open_classifier(folder), None)))
    write(phone, "mast goal")
    expect(phone.locator("h2").first).to_have_text("mood: good")
    return phone


def write(page, text):
    page.get_by_label("Type a comment").fill(text)


def test_a_comment_is_scored_explained_and_stays_text_on_a_phone(phone, serve, folder, fixtures):
    url = serve(Service(open_classifier(folder), open_tagger(fixtures / "tagger-v1")), "secret")
    text, fetched = f"😂 <img src=x onerror=alert(1)> बुरा goal {'நல்லா' * 30}", set()
    phone.on("request", lambda request: fetched.add(request.url))
    phone.goto(url)
    write(phone, text)
    phone.get_by_label("Token").fill("secret")
    expect(phone.locator("h2")).to_have_text(["mood: bad", "<b>topic: sport", "Languages"])
    assert phone.locator(".comment").first.text_content() == text
    assert "बुरा" in phone.locator(".comment").first.locator("mark").all_text_contents()
    assert phone.locator(".comment + .caption").count() == 3
    assert phone.locator("img, b").count() == 0
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    assert fetched == {f"{url}/", f"{url}/predict", f"{url}/model"}


def test_several_labels_are_listed_each_with_its_own_reasons(phone, serve):
    sets = [["late"], ["cold"], ["cold", "late"], []] * 20
    texts = [f"order {number} {' '.join(own)}" for number, own in enumerate(sets)]
    phone.goto(serve(Service(Classifier("fast").fit(texts, sets).model_, None)))
    write(phone, "order cold late")
    expect(phone.locator("h2")).to_have_text("label: cold, late")
    assert phone.locator("mark", has_text="late").get_attribute("title").endswith("for late")
    assert phone.locator(".cut-off").count() == 2
    write(phone, "order")
    expect(phone.locator("h2")).to_have_text("label: none")
    assert phone.locator(".answer, .why").count() == 0


@pytest.mark.parametrize(
    ("fail", "message"),
    [
        (lambda route: route.abort("connectionrefused"), "The server is away"),
        (lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"), "could not answer (status 502)"),
    ],
    ids=["away", "behind a proxy"],
)
def test_a_failing_server_dims_the_answer_and_is_asked_again(page, fail, message):
    page.route("**/predict", fail)
    write(page, "idiot goal")
    expect(page.get_by_role("status")).to_contain_text(message)
    expect(page.locator("#results")).to_have_css("opacity", "0.35")
    page.unroute("**/predict")
    page.clock.run_for(2000)
    expect(page.locator("h2").first).to_have_text("mood: bad")
    expect(page.locator("#results")).to_have_css("opacity", "1")
    expect(page.locator("#trouble")).to_be_hidden()


def test_a_hanging_server_is_waited_for_and_then_asked_again(page):
    page.route("**/predict", lambda route: None, times=1)
    with page.expect_request("**/predict"):
        write(page, "idiot goal")
    expect(page.locator("#results")).to_have_css("opacity", "0.35")
    page.clock.run_for(3000)
    expect(page.get_by_role("status")).to_contain_text("Waiting for the server")
    page.clock.run_for(27_000)
    expect(page.get_by_role("status")).to_contain_text("The server does not answer")
    page.clock.run_for(2000)
    expect(page.locator("h2").first).to_have_text("mood: bad")


def test_a_reload_keeps_the_comment_and_a_space_gets_no_answer(page):
    page.reload()
    expect(page.get_by_label("Type a comment")).to_have_value("mast goal")
    expect(page.locator("h2").first).to_have_text("mood: good")
    write(page, " \n\u200b")
    expect(page.locator("#results")).to_be_empty()


def test_a_wrong_token_is_told_from_none(phone, serve, folder):
    phone.goto(serve(Service(open_classifier(folder), None), "secret"))
    write(phone, "mast")
    for token in ("wrong", "रहस्य"):
        expect(phone.get_by_role("status")).to_have_text("Give this server's token above.")
        phone.get_by_label("Token").fill(token)
        expect(phone.get_by_role("status")).to_have_text("This token was refused.")
        phone.get_by_label("Token").fill("")


def test_an_answer_that_is_not_the_likeliest_says_why_and_draws_its_cut_off(phone, serve, folder):
    model = open_classifier(folder)
    readouts = innermost(model.chain).readouts
    decision = replace(readouts[1].decision, thresholds=readouts[1].decision.thresholds - np.array([3, 0, 0]))
    readouts[1] = readouts[1]._replace(decision=decision)
    model = model.with_threshold(0, Threshold(0, 1.01, 0, 0))
    phone.goto(serve(Service(model, None)))
    write(phone, "idiot goal")
    expect(phone.locator("h2")).to_have_text(["mood: good", "<b>topic: film"])
    by_threshold, by_training = phone.locator(".why").all_inner_texts()
    assert by_threshold.startswith("bad is not given")
    assert by_threshold.endswith("set with khichdi threshold.")
    assert by_training.startswith("film is given")
    assert by_training.endswith("training chose for the best F1.")
    assert phone.locator(".class:has(.cut-off) span:first-child").all_inner_texts() == ["bad", "film"]


def test_a_rule_that_decided_is_named_and_an_ignored_word_is_struck(phone, serve, folder):
    model = replace(open_classifier(folder), rules=Rules([Rule("yaar", 0, 0), Rule("idiot")]))
    phone.goto(serve(Service(model, None)))
    write(phone, "mast yaar idiot goal")
    expect(phone.locator(".why")).to_have_text(re.compile("A rule decided this: flag .?yaar.? as .?bad"))
    assert phone.locator(".ignored").all_inner_texts() == ["idiot", "idiot"]


def test_a_word_stays_with_its_tag_and_a_tag_keeps_its_colour(phone, serve, tagger):
    phone.goto(serve(Service(None, tagger.model_)))
    colours = set()
    for text in ("yaar nahi", "please watch", "please yaar watch nahi bahut good " * 12):
        write(phone, text)
        expect(phone.locator(".tagged mark")).to_have_text(text.split())
        for tag, colour, boxes, shift in phone.locator(".tagged").evaluate_all(
            """words => words.map(each => {
                const [word, tag] = each.children, middle = box => box.offsetLeft + box.offsetWidth / 2;
                return [tag.innerText, word.style.background, each.getClientRects().length, middle(word) - middle(tag)];
            })"""
        ):
            colours.add((tag, colour))
            assert (boxes, shift) == (1, pytest.approx(0, abs=2))
    assert len(colours) == len(dict(colours)) == len({colour for _, colour in colours}) == 2
