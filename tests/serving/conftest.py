import socket
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import product

import pytest

import khichdi
from khichdi.serving.access import Access
from khichdi.serving.app import new_app
from khichdi.serving.listening import Server, listen
from khichdi.serving.reloading import Live
from khichdi.serving.service import Service


@pytest.fixture(scope="session")
def folder(comments, tmp_path_factory):
    texts, moods, topics = zip(*comments, strict=True)
    folder = tmp_path_factory.mktemp("served")
    khichdi.Classifier("fast").fit(texts, {"mood": moods, "<b>topic": topics}).save(folder)
    return folder


@pytest.fixture(scope="session")
def moderator(tmp_path_factory):
    """A service with the tasks of ready:moderation. One word marks each kind."""
    kinds = {"idiot": ["insult"], "kill": ["threat"], "vermin": ["hate"], "nudes": ["sexual"]}
    words = [*kinds, "mast", "nice", "khana", "film"]
    pairs = list(product(words, ["tu", "hai", "yaar", "kya", "aaj", "you", "ok", "bhai"], ["", "log", "ji"]))
    texts = [" ".join(pair) for pair in pairs]
    labels = [kinds.get(word, []) for word, *_ in pairs]
    tasks = {"abuse": ["abusive" if found else "not-abusive" for found in labels], "kinds": labels}
    folder = tmp_path_factory.mktemp("moderator")
    khichdi.Classifier("fast").fit(texts, tasks).save(folder)
    return Service.of(folder, "cpu")


@pytest.fixture
def loopback_only(monkeypatch):
    """Others' clients must reach our server alone: any other name fails before it is looked up."""
    look_up = socket.getaddrinfo

    def look_up_loopback(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up_loopback)
    monkeypatch.setenv("no_proxy", "*")


@contextmanager
def _serving(service, token=None, allowed_hosts=(), feedback=None):
    live = service if isinstance(service, Live) else Live(service)
    access = Access.of("127.0.0.1", token=token, no_token=False, allowed_hosts=allowed_hosts)
    server = Server(new_app(live, access, feedback), give_up=lambda: None)
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def serve():
    """Starts a server in this process, on loopback, and gives its address."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(_serving(*arguments, **options))
