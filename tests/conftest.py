import gc
import io
import os
import random
import shutil
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

from khichdi.cli import announce_compiling

# Triton reads this when a kernel is imported. With a GPU, the same tests run on it.
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

os.environ["HF_HUB_OFFLINE"] = "0" if os.environ.get("KHICHDI_HUB") else "1"

# No deadline: the first call of a kernel compiles it.
settings.register_profile(
    "khichdi", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("khichdi")

REAL_DATA = os.environ.get("KHICHDI_DATA")
FIREFOX = os.environ.get("KHICHDI_FIREFOX")
# Two workers take whole files in this order. While one compiles the kernels for training, the other compiles others.
# The long files follow, so that the short ones even out the end.
FIRST = ["test_classifier", "test_attention", "test_losses", "test_gpu_builds", "test_hindi_bengali_transfer"]
FIRST += ["test_backbones", "test_parallel", "test_translation_probe", "test_docs", "test_train", "test_wheel"]


def pytest_configure(config):
    config.option.loadscopereorder = False  # or pytest-xdist would order the files by their number of tests


def pytest_collection_modifyitems(items):
    with redirect_stderr(io.StringIO()):
        announce_compiling()  # it is said once, which must not be in whichever test compiles first
    items.sort(key=lambda item: [*FIRST, item.path.stem].index(item.path.stem))
    gc.freeze()  # every full collection would walk through all of torch and transformers


def pytest_unconfigure():
    gc.unfreeze()  # or Triton reports leaks at exit


@pytest.fixture(autouse=True)
def no_data_at_hand(monkeypatch, tmp_path):
    monkeypatch.delenv("KHICHDI_DATA", raising=False)
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache" / name)


@pytest.fixture
def real_data():
    if not REAL_DATA:
        pytest.skip("KHICHDI_DATA is not set")
    return Path(REAL_DATA)


@pytest.fixture
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture
def invoke(monkeypatch, capsys):
    """Run a command's `main` in this process. Gives (0 or the error line, standard output, standard error)."""

    def run(main, *arguments):
        monkeypatch.setattr("sys.argv", ["command", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture(scope="module", params=["chromium", "firefox"] if FIREFOX else ["chromium"])
def browser(request):
    """Not for the session: while it lives, its thread can run no other event loop."""
    from playwright.sync_api import sync_playwright

    if request.param == "firefox":
        options = {"executable_path": FIREFOX, "channel": "moz-firefox"}  # Mozilla's build, not Playwright's
    else:
        options = {"executable_path": shutil.which("chromium") or shutil.which("chromium-browser")}
    if not options["executable_path"]:
        pytest.skip("needs Chromium")
    with sync_playwright() as driver, getattr(driver, request.param).launch(**options) as launched:
        yield launched


@pytest.fixture
def phone(browser):
    """A tab 390 pixels wide."""
    with browser.new_context(viewport={"width": 390, "height": 740}) as context:
        yield context.new_page()


@pytest.fixture(scope="session")
def comments():
    """Rows of text, mood and topic. One word marks each label, among words that mean nothing."""
    moods = {"bad": ["बुरा", "bakwas", "idiot"], "good": ["अच्छा", "mast", "ভালো"]}
    topics = {"film": ["movie", "padam"], "food": ["khana", "biryani"], "sport": ["cricket", "goal"]}
    choose, filler = random.Random(0), [f"{a}{b}" for a in ("ka", "ya", "na", "tu", "ho") for b in "lmnprstv"]
    rows = []
    for _ in range(240):
        mood, topic = choose.choice(list(moods)), choose.choice(list(topics))
        words = [choose.choice(moods[mood]), choose.choice(topics[topic]), *choose.sample(filler, 3)]
        rows.append((" ".join(choose.sample(words, 5)), mood, topic))
    return rows


@pytest.fixture(scope="session")
def tiny_checkpoint(comments, tmp_path_factory):
    """Gives the folder of a small random checkpoint of a family, with a tokenizer that knows `comments`."""
    from tests.tiny_checkpoints import write_checkpoint

    @cache
    def folder_of(family):
        return str(write_checkpoint(family, [text for text, *_ in comments], tmp_path_factory.mktemp(family)))

    return folder_of


@pytest.fixture(scope="session")
def tagged_sentences():
    """Sentences and their tags. Each is mostly in one language, and has a word that both languages have."""
    words = {"HI": ["yaar", "nahi", "bahut", "kya", "accha"], "EN": ["please", "watch", "this", "very", "good"]}
    choose, sentences, tags = random.Random(0), [], []
    for _ in range(200):
        own, other = choose.sample(list(words), 2)
        pairs = [(word, own) for word in (choose.choice(["to", "me", "main", "is"]), *choose.sample(words[own], 3))]
        pairs = choose.sample(pairs, 4) + [(choose.choice(words[other]), other)] * (choose.random() < 0.5)
        sentences.append([word for word, _ in pairs])
        tags.append([tag for _, tag in pairs])
    return sentences, tags


@pytest.fixture(scope="session")
def tagger(tagged_sentences):
    from khichdi import Tagger

    return Tagger(device="cpu").fit(*tagged_sentences)
