"""Our own API: `POST /predict`."""

import asyncio

from khichdi.serving.batching import Lanes
from khichdi.serving.reloading import Live
from khichdi.serving.replies import as_json, as_json_in_steps
from khichdi.serving.routes import Request, Route, Routes
from khichdi.serving.schemas import Json, Query

_MANY_WORDS = 10_000  # to encode them takes about 10 ms


class Predicting:
    def __init__(self, live: Live, lanes: Lanes) -> None:
        self._live = live
        self._lanes = lanes

    def routes(self) -> Routes:
        return {("POST", "/predict"): Route(self._predict)}

    async def _predict(self, request: Request) -> bytes:
        query = Query.read(await request.body())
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
