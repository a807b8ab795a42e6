"""`POST /predict`, in plain ASGI. FastAPI's middleware and routing would cost more than a `fast` model does."""

import asyncio
import json
from secrets import compare_digest
from time import perf_counter
from typing import Any

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from khichdi.serving.batching import Batcher
from khichdi.serving.reloading import Live
from khichdi.serving.schemas import LIMITS, Query

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
_REFUSAL_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))  # as FastAPI writes the other routes'


class Predicting:
    """It stands around the FastAPI app: it answers that one route, passes on the others, and counts them all."""

    def __init__(self, app: ASGIApp, live: Live, token: str | None) -> None:
        self._app, self._live, self._token = app, live, token
        self._batcher = Batcher(live.results, live.is_brief)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status = perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if scope["path"] == "/predict" and scope["method"] == "POST":
                status = await self._respond(scope, receive, send)
            else:
                await self._app(scope, receive, noting)
        finally:
            self._live.metrics.count_request(scope["path"], status, perf_counter() - start)

    async def _respond(self, scope: Scope, receive: Receive, send: Send) -> int:
        status, headers = 200, [(b"content-type", b"application/json")]
        try:
            body = as_json(await self._answer(dict(scope["headers"]), receive))
        except HTTPException as refusal:
            status, body = refusal.status_code, as_json({"detail": refusal.detail}, _REFUSAL_ENCODER)
            headers += [(name.lower().encode(), value.encode()) for name, value in (refusal.headers or {}).items()]
        headers.append((b"content-length", b"%d" % len(body)))
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})
        return status

    async def _answer(self, headers: dict[bytes, bytes], receive: Receive) -> Any:
        if self._token:
            check_token(self._token, headers.get(b"authorization", b""))
        query = Query.read(await _body(receive, int(headers.get(b"content-length", 0))))
        results = await self._batcher.ask(query)
        if query.is_single:
            return results[0]
        return {
            "results": results,
            "fingerprint": results[0]["fingerprint"] if results else self._live.service.fingerprint,
        }


def check_token(token: str, header: bytes) -> None:
    scheme, _, given = header.partition(b" ")
    if scheme.lower() != b"bearer" or not compare_digest(given.strip(), token.encode()):
        raise HTTPException(401, "send the header Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})


def as_json(content: Any, encoder: json.JSONEncoder = _ENCODER) -> bytes:
    # Half an emoji has no UTF-8 form, and its escape is valid JSON.
    return encoder.encode(content).encode(errors="backslashreplace")


async def _body(receive: Receive, size: int) -> bytes:
    most, seconds, body = LIMITS["body_bytes"], LIMITS["body_seconds"], bytearray()
    try:
        async with asyncio.timeout(seconds):
            while (message := await receive())["type"] == "http.request":  # or else the client has gone
                body += message.get("body", b"")
                if max(size, len(body)) > most:
                    raise HTTPException(413, f"the body is over the limit of {most:,} bytes")
                if not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        pass
    raise HTTPException(408, f"the body did not arrive within {seconds} seconds", {"Connection": "close"})
