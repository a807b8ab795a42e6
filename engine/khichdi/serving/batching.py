"""Requests that arrive while the model is busy are answered together, so none waits for a batch to fill."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from fastapi import HTTPException

from khichdi.errors import InputError
from khichdi.serving.schemas import LIMITS, Query

_BATCH_TEXTS = 256  # or one request's, if it has more


class _Waiting(NamedTuple):
    query: Query
    answer: asyncio.Future[list[Any]]


class Batcher:
    def __init__(
        self, results_of: Callable[[Sequence[str], bool], list[Any]], is_brief: Callable[[Sequence[str], bool], bool]
    ) -> None:
        """`results_of(texts, explain)` runs one call at a time, on another thread unless it `is_brief`."""
        self._results_of, self._is_brief = results_of, is_brief
        self._queue: deque[_Waiting] = deque()
        self._texts = self._characters = 0  # of the requests that are not yet answered
        self._worker: asyncio.Task[None] | None = None

    async def ask(self, query: Query) -> list[Any]:
        texts, characters = max(len(query.texts), 1), sum(map(len, query.texts))
        if self._texts + texts > LIMITS["queued_texts"] or self._characters + characters > LIMITS["queued_characters"]:
            raise HTTPException(503, "the queue is full: try again shortly", {"Retry-After": "1"})
        waiting = _Waiting(query, asyncio.get_running_loop().create_future())
        self._queue.append(waiting)
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        self._texts, self._characters = self._texts + texts, self._characters + characters
        try:
            return await waiting.answer
        finally:
            self._texts, self._characters = self._texts - texts, self._characters - characters

    async def _work(self) -> None:
        while self._queue:
            batch = [self._queue.popleft()]
            room = _BATCH_TEXTS - len(batch[0].query.texts)
            while self._queue and self._queue[0].query.explain == batch[0].query.explain:
                if (room := room - len(self._queue[0].query.texts)) < 0:
                    break
                batch.append(self._queue.popleft())
            await self._answer(batch)
            await asyncio.sleep(0)  # so that its answers leave before the next batch starts

    async def _answer(self, batch: Sequence[_Waiting]) -> None:
        texts, explain = [text for each in batch for text in each.query.texts], batch[0].query.explain
        try:
            if self._is_brief(texts, explain):  # to hand it to a thread and back would take longer
                results = iter(self._results_of(texts, explain))
            else:
                results = iter(await asyncio.to_thread(self._results_of, texts, explain))
        except Exception as error:
            if len(batch) > 1:  # one request's fault must not fail the others
                for each in batch:
                    await self._answer([each])
            elif not batch[0].answer.cancelled():
                refusal = HTTPException(422, str(error)) if isinstance(error, InputError) else error
                batch[0].answer.set_exception(refusal)
            return
        for each in batch:
            own = [next(results) for _ in each.query.texts]
            if not each.answer.cancelled():
                each.answer.set_result(own)
