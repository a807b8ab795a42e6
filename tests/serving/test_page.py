import re
from dataclasses import replace
from itertools import combinations
from math import dist

import numpy as np
import pytest
from playwright.sync_api import expect

from khichdi import Classifier
from khichdi.model.decisions import Threshold
from khichdi.model.folders import open_classifier, open_tagger
from khichdi.model.stages.chain import innermost
from khichdi.rules.rule import Rule
from khichdi.rules.rules import Rules
from khichdi.serving.reloading import Live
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
    """All at once, as pasting does. In Firefox `fill` types it, so a test could see the answer to a part."""
    paste = "(box, text) => { box.value = text; box.dispatchEvent(new Event('input', { bubbles: true })); }"
    page.get_by_label("Type a comment").evaluate(paste, text)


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
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    assert fetched == {f"{url}/", f"{url}/predict", f"{url}/model"}


def test_the_kinds_and_the_masked_text_are_shown(phone, serve, moderator):
    phone.goto(serve(moderator))
    write(phone, "😂 tu idiot hai")
    expect(phone.locator("h2")).to_have_text(["abuse: abusive", "kinds: insult", "Masked"])
    assert phone.locator(".masked").inner_text() == "😂 tu ***** hai"
    write(phone, "mast hai")
    expect(phone.locator("h2")).to_have_text(["abuse: not-abusive", "kinds: none"])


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
        expect(phone.get_by_role("status")).to_have_text(re.compile("This token was refused. Give .* KHICHDI_TOKEN"))
        phone.get_by_label("Token").fill("")


def test_a_token_may_be_pasted_with_invisible_spaces(phone, serve, folder):
    phone.goto(serve(Service(open_classifier(folder), None), "secret"))
    write(phone, "mast")
    phone.get_by_label("Token").fill("\ufeff secret\u00a0\u200b\u2060")
    expect(phone.locator("h2").first).to_have_text("mood: good")


def test_an_untouched_page_follows_a_new_rule_and_a_restart(phone, serve, folder):
    model = open_classifier(folder)
    live = Live(Service(model, None))
    phone.clock.install()
    phone.goto(serve(live))
    write(phone, "mast yaar")
    answer = phone.locator("h2").first
    expect(answer).to_have_text("mood: good")
    live.take(Service(model.with_rules(Rules([Rule("yaar", 0, 0)])), None))
    phone.clock.run_for(2000)
    expect(answer).to_have_text("mood: bad")

    phone.route("**/model", lambda route: route.abort("connectionrefused"))
    phone.clock.run_for(2000)
    expect(phone.get_by_role("status")).to_contain_text("The server is away")
    expect(phone.locator("#results")).to_have_class("stale")
    live.take(Service(model, None))
    phone.unroute("**/model")
    phone.clock.run_for(2000)
    expect(answer).to_have_text("mood: good")
    expect(phone.locator("#trouble")).to_be_hidden()


def test_an_answer_that_still_holds_is_not_drawn_again(page):
    heading = page.locator("h2").first.element_handle()
    page.evaluate("update()")
    assert heading.evaluate("heading => heading.isConnected")


def test_labels_that_are_floats_are_marked_and_explained(phone, serve, comments):
    labels = [{"film": -1.0, "food": 0.0, "sport": 1.0}[topic] for *_, topic in comments]
    model = Classifier("fast").fit([text for text, *_ in comments], labels).model_
    phone.goto(serve(Service(model.with_threshold(0, Threshold(2, 1.01, 0, 0)), None)))
    write(phone, "movie")
    expect(phone.locator("h2")).to_have_text("label: -1.0")
    assert phone.locator(".answer span").first.inner_text() == "-1.0"
    assert phone.locator(".why").count() == 0
    write(phone, "cricket goal")
    expect(phone.locator(".why")).to_contain_text("1.0 is not given")


def test_tagged_words_stand_in_reading_order_under_their_languages_names(phone, serve):
    phone.goto(serve(Service(None, open_tagger("ready:languages"))))
    left_to_right = {
        "یہ فلم very good ہے": ["ہے", "very", "good", "فلم", "یہ"],
        "this is بہت اچھا yaar": ["this", "is", "اچھا", "بہت", "yaar"],
        "😂 یہ فلم": ["فلم", "یہ", "😂"],
        "ಚೆನ್ನಾಗಿದೆ movie بہت": ["ಚೆನ್ನಾಗಿದೆ", "movie", "بہت"],
    }
    words = phone.locator(".tagged mark")
    for text, order in left_to_right.items():
        write(phone, text)
        expect(words).to_have_text(text.split())
        places = words.evaluate_all("words => words.map(word => [word.getBoundingClientRect().x, word.textContent])")
        assert [word for _, word in sorted(places)] == order
    assert phone.locator(".tagged small").all_inner_texts() == ["Kannada", "English", "Urdu"]

    tags = [*open_tagger("ready:languages").tags, "or", "si"]
    colours = phone.evaluate("tags => tags.map(tag => colourOf(tag, tags.slice(0, -2)))", tags)
    channels = [bytes.fromhex(colour.removeprefix("#")) for colour in colours]
    assert min(dist(one, other) for one, other in combinations(channels, 2)) > 35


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
    model = open_classifier(folder).with_rules(Rules([Rule("yaar", 0, 0), Rule("idiot")]))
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
