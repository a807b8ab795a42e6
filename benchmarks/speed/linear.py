"""The `fast` preset beside fastText, on one task of Tamil."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import khichdi
from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import Row, Setup, Work, beside_ours, in_turn, race, using_threads
from benchmarks.harness.peers import FastText
from khichdi_kernels.memory import CACHE_LINE
from recipes.common.svm import score, tokenised

TASK, EPOCHS, _ROUNDS = "sent", 10, 5
_GRAMS_PER_LETTER = 5


def linear_rows(setup: Setup) -> Iterator[Row]:
    """fastText trains once with settings that are already tuned. Our training includes its five folds."""
    data = comments("tamil", setup.data)
    kept = len(data.train.texts) // (4 if setup.quick else 1)
    texts, labels = data.train.texts[:kept], data.train.labels[TASK][:kept]
    ours = khichdi.Classifier("fast", metric=data.metric).fit(texts[:200], labels[:200])
    peers: list[FastText] = []

    def peer_fit() -> None:
        peers[:] = [FastText(tokenised(texts), labels, epochs=EPOCHS, threads=setup.threads)]

    def peer_predict(raw: list[str]) -> list[str]:
        return peers[0].predict(tokenised(raw))

    times = race({"ours": partial(ours.fit, texts, labels), "fastText": peer_fit}, rounds=2 if setup.quick else 3)
    held = data.dev or data.test
    scores = (score(held.labels[TASK], predict(held.texts), data.metric) for predict in (ours.predict, peer_predict))
    case = f"{kept:,} rows, to dev F1 " + "{:.3f} against {:.3f}".format(*scores)
    # One pass over the n-grams is the least that any training does.
    work = Work(0, 2 * _GRAMS_PER_LETTER * CACHE_LINE * sum(map(len, texts)))
    yield from beside_ours(times, "fast training", case, work)

    chunks = [chunk.tolist() for chunk in np.array_split(np.array(data.unseen_texts(), object), _ROUNDS)]
    with using_threads(1):
        jobs = {
            "ours": in_turn(ours.predict, chunks),
            "fastText": in_turn(peer_predict, chunks),
            "fastText, given tokens": in_turn(peers[0].predict, list(map(tokenised, chunks))),
        }
        times = race(jobs, rounds=_ROUNDS)
    # The text, and a row of the table for each word and each pair.
    work = Work(0, sum(len(text.encode()) + 2 * CACHE_LINE * len(text.split()) for text in chunks[0]))
    yield from beside_ours(times, "fast prediction", f"{len(chunks[0]):,} new texts, one core", work, threads=1)
