import pytest
import requests
from fastapi import HTTPException

from khichdi import InputError
from khichdi.cli import main
from khichdi.serving.access import Access
from khichdi.serving.service import Service


def is_let_in(host, origin=None, *, address="127.0.0.1", allowed_hosts=(), arrived_at="127.0.0.1"):
    access = Access.of(address, token="secret", no_token=False, allowed_hosts=allowed_hosts)
    headers = {name: value.encode() for name, value in {b"host": host, b"origin": origin}.items() if value}
    try:
        access.check_host_and_origin(headers, server_address=arrived_at)
    except HTTPException:
        return False
    return True


@pytest.mark.parametrize("host", ["localhost", "LocalHost:9000", "127.0.0.1:8000", "127.0.1.1", "[::1]:8000"])
def test_loopback_is_let_in_on_any_port_as_a_tunnel_needs(host):
    assert is_let_in(host)
    assert is_let_in(host, f"http://{host}")


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "127.0.0.1.other.test:8000", "[::1", "मेरा"])
def test_a_foreign_host_is_refused_even_from_its_own_page(host):
    assert not is_let_in(host)
    assert not is_let_in(host, f"http://{host}")


@pytest.mark.parametrize("origin", ["https://other.test", "null", "http://localhost:3000", "file://", "http://["])
def test_a_foreign_origin_is_refused(origin):
    assert not is_let_in("localhost:8000", origin)


@pytest.mark.parametrize("forwarded_host", ["filter.test", "filter.test:8443", "127.0.0.1:8000"])
def test_a_proxy_is_let_in_by_name_whichever_host_it_forwards(forwarded_host):
    assert is_let_in(forwarded_host, "https://filter.test:8443", allowed_hosts=["Filter.test"])
    assert not is_let_in(forwarded_host, "https://other.test", allowed_hosts=["Filter.test"])


def test_health_checks_need_no_option():
    assert is_let_in(None)
    assert is_let_in("compose-service:8000", address="0.0.0.0")
    named = {"address": "0.0.0.0", "allowed_hosts": ["filter.test"], "arrived_at": "192.0.2.7"}
    assert is_let_in("192.0.2.7:8000", **named)
    assert not is_let_in("other.test", **named)


def test_every_route_refuses_strangers(serve, folder):
    url = serve(Service.of(folder, "cpu"))
    routes = [("POST", "predict"), *(("GET", path) for path in ("", "model", "metrics", "health", "openapi.json"))]
    for headers in ({"Host": "other.test"}, {"Origin": "https://other.test"}):
        for method, path in routes:
            reply = requests.request(method, f"{url}/{path}", json={"text": "mast"}, headers=headers)
            assert reply.status_code == 403
            assert "--allow-host" in reply.json()["detail"]
    assert requests.post(f"{url}/predict", json={"text": "mast"}, headers={"Origin": url}).ok


@pytest.mark.parametrize(
    ("variable", "options", "cause"),
    [
        ("", [], "the token is empty"),
        (" \n", [], "the token is empty"),
        ("", ["--no-token"], "the token is empty"),
        (None, ["--token", ""], "the token is empty"),
        ("two words", [], "no space"),
        ("secret", ["--no-token"], "leave out one"),
        (None, ["--host", "0.0.0.0"], "set KHICHDI_TOKEN, or give --no-token"),
        (None, ["--host", "::"], "--no-token"),
        (None, ["--host", ""], "--no-token"),
        (None, ["--allow-host", "https://filter.test"], "takes one name"),
        (None, ["--allow-host", "*"], "takes one name"),
    ],
)
def test_an_unsafe_server_never_listens(invoke, monkeypatch, variable, options, cause):
    monkeypatch.setattr("khichdi.serving.listening.listen", lambda *_: pytest.fail("it listened"))
    monkeypatch.delenv("KHICHDI_TOKEN", raising=False)
    if variable is not None:
        monkeypatch.setenv("KHICHDI_TOKEN", variable)
    assert cause in invoke(main, "serve", "model", *options)[0]


def test_an_open_server_takes_a_flag():
    assert Access.of("0.0.0.0", token=None, no_token=True, allowed_hosts=[]).token is None
    with pytest.raises(InputError):
        Access.of("0.0.0.0", token=None, no_token=False, allowed_hosts=["filter.test"])
