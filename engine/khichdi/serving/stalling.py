"""Closing connections that send no whole request.

uvicorn has no option for it: its keep-alive timeout starts only after a first answer, and stops at the next byte. So
stalled clients could take every connection. This stands around uvicorn, and uses only asyncio's and ASGI's interfaces.
"""

import asyncio
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from khichdi.serving.schemas import LIMITS


class StallGuard:
    """uvicorn's app, and with `protocol` its `http`. A client's address ties a request to its connection."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._connections: dict[Any, _Connection] = {}

    def protocol(self, **arguments: Any) -> asyncio.Protocol:
        return _Connection(AutoHTTPProtocol(**arguments), self._connections)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (connection := self._connections.get(scope.get("client"))):
            await self._app(scope, receive, send)
            return
        connection.begun += 1
        try:
            await self._app(scope, receive, send)
        finally:
            connection.answered += 1


class _Connection(asyncio.Protocol):
    """Passes every event on to uvicorn's protocol."""

    def __init__(self, inner: asyncio.Protocol, connections: dict[Any, "_Connection"]) -> None:
        self._inner, self._connections = inner, connections
        self.begun = self.answered = 0  # requests

    def connection_made(self, transport: Any) -> None:
        self._transport, self._client = transport, (transport.get_extra_info("peername") or ())[:2]
        self._connections[self._client] = self
        self._inner.connection_made(transport)
        self._check(-1)

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        if self._connections.get(self._client) is self:
            del self._connections[self._client]
        self._inner.connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self._inner.data_received(data)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()

    def _check(self, answered_by_last_check: int) -> None:
        if self.begun == answered_by_last_check:
            self._transport.close()
        else:
            self._timer = asyncio.get_running_loop().call_later(LIMITS["body_seconds"], self._check, self.answered)
