import asyncio
import threading

import pytest
from fastapi import HTTPException

from khichdi import InputError
from khichdi.serving.batching import Batcher, Lanes
from khichdi.serving.schemas import LIMITS, Extras, Query


def test_waiting_requests_share_a_batch_and_a_full_queue_refuses(monkeypatch):
    monkeypatch.setitem(LIMITS, "queued_texts", 4)
    batches, release = [], threading.Event()

    def results_of(texts, extras):
        batches.append("".join(texts))
        release.wait()
        if "!" in texts:
            raise InputError("too long")
        return [text.upper() for text in texts]

    async def ask_all():
        batcher, asked = Batcher(results_of, lambda *_: False), []
        for text in "ab!cd":
            asked.append(asyncio.create_task(batcher.ask(Query([text]))))
            await asyncio.sleep(0.01)
        release.set()
        return await asyncio.gather(*asked, return_exceptions=True)

    answers = [each.status_code if isinstance(each, HTTPException) else each for each in asyncio.run(ask_all())]
    assert answers == [["A"], ["B"], 422, ["C"], 503]
    assert batches[:2] == ["a", "b!c"]


@pytest.mark.parametrize("explain", [False, True])
def test_a_small_request_is_answered_while_large_ones_run_and_fill_their_queue(explain):
    release = threading.Event()

    def lengths(texts, _):
        if len(texts[0]) > 100:
            release.wait(30)
        return list(map(len, texts))

    async def ask_all():
        lanes = Lanes(lengths, lambda *_: False)
        large = [asyncio.ensure_future(lanes.ask(Query(["a" * 1_000_000], Extras(explain=True)))) for _ in range(6)]
        await asyncio.sleep(0.01)
        assert await lanes.ask(Query(["mast"], Extras(explain=explain))) == [4]
        assert [request.done() for request in large] == [False] * 5 + [True]
        assert large.pop().exception().status_code == 503
        release.set()
        return await asyncio.gather(*large)

    assert asyncio.run(ask_all()) == [[1_000_000]] * 5
