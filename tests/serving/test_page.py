import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from khichdi import Classifier
from khichdi.model.opening import open_classifier, open_tagger
from khichdi.serving.service import Service

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_a_comment_is_scored_explained_and_stays_text_on_a_phone(serve, folder, fixtures):
    url = serve(Service(open_classifier(folder), open_tagger(fixtures / "tagger-v1")), "secret")
    text = f"😂 <img src=x onerror=alert(1)> बुरा goal {'நல்லா' * 30}"
    with sync_playwright() as driver, driver.chromium.launch(executable_path=CHROMIUM) as browser:
        page, fetched = browser.new_page(viewport={"width": 360, "height": 740}), set()
        page.on("request", lambda request: fetched.add(request.url))
        page.goto(url)
        page.get_by_label("Type a comment").fill(text)
        page.get_by_label("Token").fill("secret")
        expect(page.locator("h2")).to_have_text(["mood: bad", "<b>topic: sport", "Languages"], timeout=30_000)
        assert page.locator(".comment").first.text_content() == text
        assert "बुरा" in page.locator(".comment").first.locator("mark").all_text_contents()
        assert page.locator("ruby").count() > 0
        assert page.locator("img, b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert fetched == {f"{url}/", f"{url}/predict"}


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_several_labels_are_listed_each_with_its_own_reasons(serve):
    sets = [["late"], ["cold"], ["cold", "late"], []] * 20
    texts = [f"order {number} {' '.join(own)}" for number, own in enumerate(sets)]
    url = serve(Service(Classifier("fast").fit(texts, sets).model_, None))
    with sync_playwright() as driver, driver.chromium.launch(executable_path=CHROMIUM) as browser:
        page = browser.new_page()
        page.goto(url)
        page.get_by_label("Type a comment").fill("order cold late")
        expect(page.locator("h2")).to_have_text("label: cold, late", timeout=30_000)
        assert page.locator("mark", has_text="late").get_attribute("title").endswith("for late")
        page.get_by_label("Type a comment").fill("order")
        expect(page.locator("h2")).to_have_text("label: none")
        assert page.locator(".answer").count() == 0
