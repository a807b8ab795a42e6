"""Sending JSON in plain ASGI."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import HTTPException
from starlette.types import Send

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
_REFUSAL_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))  # as FastAPI writes the other routes'


def as_json(content: Any) -> bytes:
    return _as_utf8(_ENCODER.encode(content))


def as_json_in_steps(content: Any) -> bytes:
    """The same bytes, more slowly. Other threads run meanwhile, which the encoder in C never lets them."""
    return _as_utf8("".join(_ENCODER.iterencode(content)))


async def send_json(send: Send, body: bytes, *, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
    lines = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if headers:
        lines += [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": lines})
    await send({"type": "http.response.body", "body": body})


async def send_refusal(send: Send, content: Any, refusal: HTTPException) -> None:
    body = _as_utf8(_REFUSAL_ENCODER.encode(content))
    await send_json(send, body, status=refusal.status_code, headers=refusal.headers)


def _as_utf8(text: str) -> bytes:
    # Half an emoji has no UTF-8 form, and its escape is valid JSON.
    return text.encode(errors="backslashreplace")
