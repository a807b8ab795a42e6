"""Dropping connections that send no whole request, or leave a reply unread.

uvicorn has no option for either. Its keep-alive timeout starts only after a first answer, stops at the next byte, and
then waits for the reply to be read. So stalled clients could take every connection, and keep their replies in memory.
This stands around uvicorn, and uses only asyncio's and ASGI's interfaces.
"""

import asyncio
import socket
from contextlib import suppress
from typing import Any, NamedTuple

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from khichdi.serving.schemas import LIMITS

_Address = tuple[str, int]


class Deadlines:
    """uvicorn's app, and with `protocol` its `http`. A client's address ties a request to its connection."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._connections: dict[_Address, _Connection] = {}

    def protocol(self, **arguments: Any) -> asyncio.Protocol:
        return _Connection(AutoHTTPProtocol(**arguments), self._connections)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = self._connections.get(scope.get("client", ()))
        if connection is None:
            await self._app(scope, receive, send)
            return
        connection.requests_begun += 1
        try:
            await self._app(scope, receive, send)
        finally:
            connection.requests_answered += 1


class _Progress(NamedTuple):
    requests_answered: int
    unsent_bytes: int


class _Connection(asyncio.Protocol):
    """Passes every event on to uvicorn's protocol, and looks at intervals whether the client has done its part."""

    def __init__(self, http: asyncio.Protocol, connections: dict[_Address, "_Connection"]) -> None:
        self._http = http
        self._connections = connections
        self.requests_begun = 0
        self.requests_answered = 0

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        self._client = (transport.get_extra_info("peername") or ("", 0))[:2]
        self._connections[self._client] = self
        self._http.connection_made(transport)
        self._check(earlier=None)

    def connection_lost(self, error: Exception | None) -> None:
        self._next_check.cancel()
        if self._connections.get(self._client) is self:
            del self._connections[self._client]
        self._http.connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self._http.data_received(data)

    def eof_received(self) -> bool | None:
        return self._http.eof_received()

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def _check(self, earlier: _Progress | None) -> None:
        progress = _Progress(self.requests_answered, self._transport.get_write_buffer_size())
        is_clients_turn = progress.unsent_bytes > 0 or self.requests_begun == self.requests_answered
        if is_clients_turn and progress == earlier:
            self._drop()
        else:
            self._next_check = asyncio.get_running_loop().call_later(LIMITS["body_seconds"], self._check, progress)

    def _drop(self) -> None:
        # uvloop ignores `abort` once `close` waits for a write. This makes that write fail.
        with suppress(OSError), self._transport.get_extra_info("socket").dup() as duplicate:
            duplicate.shutdown(socket.SHUT_RDWR)
        self._transport.abort()
