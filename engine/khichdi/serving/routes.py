"""A route in plain ASGI, and reading what it is sent. FastAPI's routing would cost more than a `fast` model does."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from fastapi import HTTPException
from starlette.types import Receive

from khichdi.serving.access import Headers
from khichdi.serving.schemas import LIMITS, Json

_KIND_NAMES = {str: "a string", bool: "true or false", list: "a list", dict: "an object", float: "a number"}


class Request(NamedTuple):
    headers: Headers
    receive: Receive

    async def body(self) -> bytes:
        most_bytes, most_seconds = LIMITS["body_bytes"], LIMITS["body_seconds"]
        announced_bytes = int(self.headers.get(b"content-length", 0))
        body = bytearray()
        try:
            async with asyncio.timeout(most_seconds):
                while (message := await self.receive())["type"] == "http.request":  # or else the client has gone
                    body += message.get("body", b"")
                    if max(announced_bytes, len(body)) > most_bytes:
                        raise HTTPException(413, f"the body is over the limit of {most_bytes:,} bytes")
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            pass
        raise HTTPException(408, f"the body did not arrive within {most_seconds} seconds", {"Connection": "close"})

    async def fields(self) -> Json:
        """The body, as a JSON object. Every number in it is a float."""
        try:
            fields = json.loads(await self.body(), parse_int=float)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise HTTPException(400, "the body is not a JSON object")
        return fields


def field(fields: Json, path: str, kind: type) -> Any:
    """The value at a dotted path, or None if it is absent or null. Google's APIs also take names in snake case."""
    parent_path, _, name = path.rpartition(".")
    parent = field(fields, parent_path, dict) if parent_path else fields
    value = parent.get(name, parent.get(_snake_case(name))) if parent else None
    if value is not None and not isinstance(value, kind):
        raise HTTPException(400, f"{path} must be {_KIND_NAMES[kind]}")
    return value


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def plain_refusal(refusal: HTTPException) -> Json:
    return {"detail": refusal.detail}


class Route(NamedTuple):
    reply: Callable[[Request], Awaitable[bytes]]  # raises HTTPException to refuse
    word_refusal: Callable[[HTTPException], Json] = plain_refusal  # in the form that its clients read
    needs_token: bool = True
    takes_key: bool = False  # whether the token may come as ?key=
    is_timed: bool = True


Routes = dict[tuple[str, str], Route]  # by method and path
