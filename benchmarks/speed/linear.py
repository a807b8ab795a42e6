"""The `fast` preset beside fastText, on one task of Tamil."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

import khichdi
from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import Row, Setup, Work, beside_ours, in_turn, race, using_threads
from benchmarks.harness.peers import FastText
from benchmarks.harness.sets import apart_from
from khichdi_kernels.memory import CACHE_LINE
from recipes.common.svm import score, tokenised

TASK, EPOCHS, _ROUNDS = "sent", 10, 5
_GRAMS_PER_LETTER = 5
ABUSE = "ready:abuse"
_PEER = "fastText, given the raw text"


def linear_rows(setup: Setup) -> Iterator[Row]:
    """fastText trains once with settings that are already tuned. Our training includes its five folds."""
    data = comments("tamil", setup.data)
    kept = len(data.train.texts) // (4 if setup.quick else 1)
    texts, labels = data.train.texts[:kept], data.train.labels[TASK][:kept]
    ours = khichdi.Classifier("fast", metric=data.metric).fit(texts[:200], labels[:200])
    peers: list[FastText] = []

    def peer_fit() -> None:
        peers[:] = [FastText(tokenised(texts), labels, epochs=EPOCHS, threads=setup.threads)]

    times = race({"ours": partial(ours.fit, texts, labels), "fastText": peer_fit}, rounds=2 if setup.quick else 3)
    # fastText scores best on our tokens, but is quickest on the raw text.
    raw_peer = FastText(_as_lines(texts), labels, epochs=EPOCHS, threads=setup.threads)
    held = data.dev or data.test
    many_calls = np.array_split(np.array(data.unseen_texts(), object), _ROUNDS)
    yield from _prediction(ours, raw_peer, [chunk.tolist() for chunk in many_calls])
    yield from _prediction(ours, raw_peer, [apart_from(list(dict.fromkeys(held.texts)), data.train)])

    predictions = ours.predict(held.texts), peers.pop().predict(tokenised(held.texts))
    scores = (score(held.labels[TASK], predicted, data.metric) for predicted in predictions)
    case = f"{kept:,} rows, to dev F1 " + "{:.3f} against {:.3f}".format(*scores)
    # One pass over the n-grams is the least that any training does.
    work = Work(0, 2 * _GRAMS_PER_LETTER * CACHE_LINE * sum(map(len, texts)))
    yield from beside_ours(times, "fast training", case, work)


def _prediction(ours: khichdi.Classifier, peer: FastText, chunks: list[list[str]]) -> Iterator[Row]:
    """Each call has texts that its model has not met, and finds the processor's caches filled by another."""
    ready = khichdi.load(ABUSE)
    with using_threads(1):
        jobs = {
            "ours": in_turn(ours.predict, chunks),
            _PEER: in_turn(lambda raw: peer.predict(_as_lines(raw)), chunks),
            ABUSE: in_turn(ready.predict, chunks),
            f"{_PEER}, again": in_turn(lambda raw: peer.predict(_as_lines(raw)), chunks),
        }
        times = race(jobs, rounds=len(chunks))
    # The text, and a row of the table for each word and each pair.
    work = Work(0, sum(len(text.encode()) + 2 * CACHE_LINE * len(text.split()) for text in chunks[0]))
    case = f"{len(chunks[0]):,} new texts a call, one core"
    yield Row("fast prediction", case, _PEER, times["ours"], times[_PEER], work, threads=1)
    yield Row(f"{ABUSE} prediction", case, "fast", times[ABUSE], times["ours"], work, threads=1)


def _as_lines(texts: Sequence[str]) -> list[str]:
    return [text.replace("\n", " ") for text in texts]
