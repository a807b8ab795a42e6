import threading
import time
from contextlib import ExitStack, contextmanager

import pytest

import khichdi
from khichdi.serving.access import Access
from khichdi.serving.app import new_app
from khichdi.serving.listening import Server, listen
from khichdi.serving.reloading import Live


@pytest.fixture(scope="session")
def folder(comments, tmp_path_factory):
    texts, moods, topics = zip(*comments, strict=True)
    folder = tmp_path_factory.mktemp("served")
    khichdi.Classifier("fast").fit(texts, {"mood": moods, "<b>topic": topics}).save(folder)
    return folder


@contextmanager
def _serving(service, token=None, allowed_hosts=()):
    live = service if isinstance(service, Live) else Live(service)
    access = Access.of("127.0.0.1", token=token, no_token=False, allowed_hosts=allowed_hosts)
    server = Server(new_app(live, access), give_up=lambda: None)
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
