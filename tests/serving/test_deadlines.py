import socket
import threading
import time
from contextlib import contextmanager

import pytest
import requests

from khichdi.serving.listening import Server, listen
from khichdi.serving.replies import send_json
from khichdi.serving.schemas import LIMITS
from khichdi.serving.service import Service

REQUEST = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
LAST_REQUEST = b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
LONG_REPLY = b" " * 2**20


@pytest.fixture
def url(serve, folder):
    return serve(Service.of(folder, "cpu"))


@pytest.mark.parametrize("sent", [b"", b"POST /predict HTTP/1.1\r\nHo", REQUEST])
def test_a_client_that_never_ends_its_headers_is_dropped(url, monkeypatch, sent):
    monkeypatch.setitem(LIMITS, "body_seconds", 0.2)
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), timeout=30) as client:
        client.sendall(sent)
        if b"health" in sent:
            assert b" 200 " in client.recv(1000)
            client.sendall(b"GET")
        assert client.makefile("rb").read() in (b"", b'{"status":"ok"}')


def test_a_slow_answer_is_not_taken_for_a_stall(serve, folder, monkeypatch):
    url, results = serve(Service.of(folder, "cpu")), Service.results
    monkeypatch.setitem(LIMITS, "body_seconds", 0.1)
    monkeypatch.setattr(Service, "results", lambda *arguments: time.sleep(0.35) or results(*arguments))
    assert requests.post(f"{url}/predict", json={"text": "mast", "explain": True}).ok


async def long_replies(scope, receive, send):
    if scope["type"] == "http":
        await send_json(send, LONG_REPLY)


@contextmanager
def replying(request, *, loop="auto", give_up=lambda: None):
    """A server, and a client whose reply has begun, and fits in neither socket's buffer."""
    server = Server(long_replies, give_up=give_up)
    server.config.loop = loop
    with listen("127.0.0.1", 0) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**16)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with socket.socket() as client:
                client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
                client.settimeout(30)
                client.connect(listener.getsockname())
                client.sendall(request)
                assert client.recv(12) == b"HTTP/1.1 200"
                yield server, client
        finally:
            server.should_exit = True
            thread.join()


@pytest.mark.parametrize("loop", ["auto", "asyncio"])
@pytest.mark.parametrize("sent", [LAST_REQUEST, REQUEST * 3], ids=["closing", "pipelined"])
def test_a_client_that_never_reads_is_dropped(monkeypatch, capsys, sent, loop):
    monkeypatch.setitem(LIMITS, "body_seconds", 0.1)
    with replying(sent, loop=loop) as (server, _):
        deadline = time.monotonic() + 30
        while server.server_state.connections or server.server_state.tasks:
            assert time.monotonic() < deadline
            time.sleep(0.01)
    assert capsys.readouterr().err == ""


def test_a_client_that_reads_slowly_gets_its_whole_reply(monkeypatch):
    monkeypatch.setitem(LIMITS, "body_seconds", 0.2)
    received = b""
    with replying(LAST_REQUEST) as (_, client):
        while part := client.recv(2**15):
            received += part
            time.sleep(0.02)
    assert received.endswith(LONG_REPLY)


def test_shutdown_gives_up_on_a_client_that_never_reads(monkeypatch):
    monkeypatch.setitem(LIMITS, "shutdown_seconds", 0.05)
    gave_up = threading.Event()
    with replying(REQUEST, give_up=gave_up.set) as (server, _):
        server.should_exit = True
        assert gave_up.wait(30)
