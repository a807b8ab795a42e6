"""Requests that arrive while the model is busy are answered together, so none waits for a batch to fill."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from fastapi import HTTPException

from khichdi.errors import InputError
from khichdi.serving.schemas import LIMITS, Extras, Query

ResultsOf = Callable[[Sequence[str], Extras], list[Any]]
IsBrief = Callable[[Sequence[str], Extras], bool]
_BATCH_TEXTS = 256  # or one request's, if it has more


class Lanes:
    """Small requests have a queue and a worker of their own, so large ones neither hold them up nor crowd them out."""

    def __init__(self, results_of: ResultsOf, is_brief: IsBrief) -> None:
        self._small = Batcher(results_of, is_brief)
        self._large = Batcher(results_of, is_brief)

    def ask(self, query: Query) -> Awaitable[list[Any]]:
        lane = self._small if query.is_small else self._large
        return lane.ask(query)


class _Request(NamedTuple):
    query: Query
    answer: asyncio.Future[list[Any]]


class Batcher:
    def __init__(self, results_of: ResultsOf, is_brief: IsBrief) -> None:
        """`results_of` runs one call at a time, on another thread unless the call `is_brief`."""
        self._results_of = results_of
        self._is_brief = is_brief
        self._queue: deque[_Request] = deque()
        self._unanswered_texts = 0
        self._unanswered_characters = 0
        self._worker: asyncio.Task[None] | None = None

    async def ask(self, query: Query) -> list[Any]:
        texts = max(len(query.texts), 1)
        characters = query.characters
        self._unanswered_texts += texts
        self._unanswered_characters += characters
        try:
            self._check_room()
            return await self._enqueue(query)
        finally:
            self._unanswered_texts -= texts
            self._unanswered_characters -= characters

    def _check_room(self) -> None:
        if self._unanswered_texts > LIMITS["queued_texts"] or self._unanswered_characters > LIMITS["queued_characters"]:
            raise HTTPException(503, "the queue is full: try again shortly", {"Retry-After": "1"})

    def _enqueue(self, query: Query) -> asyncio.Future[list[Any]]:
        answer = asyncio.get_running_loop().create_future()
        self._queue.append(_Request(query, answer))
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return answer

    async def _work(self) -> None:
        while self._queue:
            await self._answer(self._next_batch())
            await asyncio.sleep(0)  # so that its answers leave before the next batch starts

    def _next_batch(self) -> list[_Request]:
        first = self._queue.popleft()
        batch = [first]
        texts = len(first.query.texts)
        while self._queue:
            following = self._queue[0].query
            texts += len(following.texts)
            if texts > _BATCH_TEXTS or following.extras != first.query.extras:
                break
            batch.append(self._queue.popleft())
        return batch

    async def _answer(self, batch: Sequence[_Request]) -> None:
        texts = [text for request in batch for text in request.query.texts]
        extras = batch[0].query.extras
        try:
            if self._is_brief(texts, extras):  # to hand it to a thread and back would take longer
                results = self._results_of(texts, extras)
            else:
                results = await asyncio.to_thread(self._results_of, texts, extras)
        except Exception as error:
            await self._fail(batch, error)
        else:
            _hand_out(results, batch)

    async def _fail(self, batch: Sequence[_Request], error: Exception) -> None:
        if len(batch) > 1:  # one request's fault must not fail the others
            for request in batch:
                await self._answer([request])
            return
        (request,) = batch
        if not request.answer.cancelled():
            request.answer.set_exception(HTTPException(422, str(error)) if isinstance(error, InputError) else error)


def _hand_out(results: list[Any], batch: Sequence[_Request]) -> None:
    remaining = iter(results)
    for request in batch:
        share = list(islice(remaining, len(request.query.texts)))
        if not request.answer.cancelled():
            request.answer.set_result(share)
