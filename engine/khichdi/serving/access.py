"""Who may use the server.

Any web page can make its visitor's browser call a server on loopback. It can read the answers too, if it points its own
name at 127.0.0.1. The browser names that page in `Origin` or in `Host`, and no script can change either header.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from secrets import compare_digest
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from fastapi import HTTPException

from khichdi.errors import InputError

Headers = Mapping[bytes, bytes]


@dataclass(frozen=True, kw_only=True)
class Access:
    token: str | None = None
    allowed_hosts: frozenset[str] = frozenset()  # beside the names of loopback
    checks_hosts: bool = True

    @classmethod
    def of(cls, address: str, *, token: str | None, no_token: bool, allowed_hosts: Sequence[str]) -> Self:
        """From the options of `serve`, for a server that is to listen on this address."""
        if token is not None:
            _check_token_form(token)
        if token and no_token:
            raise InputError("--no-token was given with a token: leave out one, or unset KHICHDI_TOKEN")
        if not (token or no_token or _is_loopback(address)):
            raise InputError(
                f"on --host {address!r}, anyone who can reach this machine could use the model: "
                "set KHICHDI_TOKEN, or give --no-token"
            )
        return cls(
            token=token,
            allowed_hosts=frozenset(map(_allowed_name, allowed_hosts)),
            # Other machines know the server by names that it cannot guess.
            checks_hosts=_is_loopback(address) or bool(allowed_hosts),
        )

    def check_token(self, headers: Headers, *, query: bytes | None = None) -> None:
        """`query` is that of a route whose clients may send the token as ?key=."""
        if self.token is None:
            return
        token = self.token.encode()
        if compare_digest(_bearer_in(headers), token) or (query and compare_digest(_key_in(query), token)):
            return
        other_way = "" if query is None else ", or add ?key=TOKEN"
        mend = f"send the header Authorization: Bearer TOKEN{other_way}"
        raise HTTPException(401, mend, {"WWW-Authenticate": 'Bearer realm="khichdi"'})  # httplib2 needs a realm

    def check_host_and_origin(self, headers: Headers, *, server_address: str) -> None:
        """`server_address` is where the request arrived. The port in `Host` is free, as a tunnel changes it."""
        if not self.checks_hosts:
            return
        host = headers.get(b"host", b"").decode("latin-1")
        if host and not self._answers_to(_name_in(host), server_address):  # only HTTP/1.0 has none, and no browser
            raise HTTPException(403, "the Host header names another server: if it is yours, serve with --allow-host")
        if b"origin" not in headers:
            return
        _, _, origin = headers[b"origin"].decode("latin-1").partition("://")
        if origin != host and _name_in(origin) not in self.allowed_hosts:
            raise HTTPException(403, "the Origin header names another site: if it is yours, serve with --allow-host")

    def _answers_to(self, name: str, server_address: str) -> bool:
        return name == server_address or name in self.allowed_hosts or _is_loopback(name)


def _bearer_in(headers: Headers) -> bytes:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    return given.strip() if scheme.lower() == b"bearer" else b""


def _key_in(query: bytes) -> bytes:
    key = dict(parse_qsl(query.decode("latin-1"))).get("key", "")
    return key.replace(" ", "+").encode()  # no token has a space, so that was a plus sign left unescaped


def _check_token_form(token: str) -> None:
    if not token.strip():
        raise InputError("the token is empty: give KHICHDI_TOKEN or --token a secret, or unset it")
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise InputError("a token is one or more ASCII letters, digits or signs, with no space")


def _allowed_name(given: str) -> str:
    name = _name_in(given)
    if not name or "/" in given or "*" in given or "," in given:
        raise InputError(f"--allow-host takes one name, such as filter.example.org, and not {given!r}")
    return name


@lru_cache(64)  # to parse it would slow every request
def _name_in(host: str) -> str:
    """Without its port, in lower case. Empty if it is malformed."""
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


@lru_cache(64)
def _is_loopback(name: str) -> bool:
    if name == "localhost":
        return True
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return False
