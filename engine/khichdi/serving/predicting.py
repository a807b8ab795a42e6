"""`POST /predict`, in plain ASGI. FastAPI's middleware and routing would cost more than a `fast` model does."""

import asyncio

from fastapi import HTTPException
from starlette.types import Receive

from khichdi.serving.access import Headers
from khichdi.serving.batching import Lanes
from khichdi.serving.reloading import Live
from khichdi.serving.replies import as_json, as_json_in_steps
from khichdi.serving.schemas import LIMITS, Query
from khichdi.serving.service import Json

_MANY_WORDS = 10_000  # to encode them takes about 10 ms


class PredictRoute:
    def __init__(self, live: Live) -> None:
        self._live = live
        self._lanes = Lanes(live.results, live.is_brief)

    async def reply(self, headers: Headers, receive: Receive) -> bytes:
        """Raises HTTPException to refuse."""
        query = Query.read(await _read_body(headers, receive))
        results = await self._lanes.ask(query)
        content = results[0] if query.is_single else self._as_list(results)
        if not query.is_small and _count_words(results) > _MANY_WORDS:
            return await asyncio.to_thread(as_json_in_steps, content)
        return as_json(content)

    def _as_list(self, results: list[Json]) -> Json:
        fingerprint = results[0]["fingerprint"] if results else self._live.service.fingerprint
        return {"results": results, "fingerprint": fingerprint}


def _count_words(results: list[Json]) -> int:
    return sum(len(result.get("words", ())) for result in results)


async def _read_body(headers: Headers, receive: Receive) -> bytes:
    most_bytes = LIMITS["body_bytes"]
    announced_bytes = int(headers.get(b"content-length", 0))
    body = bytearray()
    try:
        async with asyncio.timeout(LIMITS["body_seconds"]):
            while (message := await receive())["type"] == "http.request":  # or else the client has gone
                body += message.get("body", b"")
                if max(announced_bytes, len(body)) > most_bytes:
                    raise HTTPException(413, f"the body is over the limit of {most_bytes:,} bytes")
                if not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        pass
    raise HTTPException(
        408, f"the body did not arrive within {LIMITS['body_seconds']} seconds", {"Connection": "close"}
    )
