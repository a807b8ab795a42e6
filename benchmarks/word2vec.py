"""Our skip-gram and gensim's, with the same settings."""

from collections.abc import Callable
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.measuring import Timing, race
from khichdi import InputError, SkipGram, WordVectors

Sentences = list[list[str]]


def ours(sentences: Sentences, threads: int, seed: int = 0) -> WordVectors:
    return SkipGram(threads=threads, seed=seed).fit(sentences).vectors


def gensim(sentences: Sentences, threads: int, seed: int = 0) -> WordVectors:
    try:
        from gensim.models import Word2Vec
    except ImportError:
        raise InputError("the peer is gensim: pip install -e '.[bench]'") from None

    same = SkipGram()
    # Its workers call BLAS on single vectors, where BLAS's own threads only get in the way.
    with threadpool_limits(1, "blas"):
        model = Word2Vec(
            sentences,
            sg=1,
            vector_size=same.dim,
            window=same.window,
            negative=same.negatives,
            epochs=same.epochs,
            min_count=same.min_count,
            sample=same.subsample,
            ns_exponent=same.noise_power,
            workers=threads,
            seed=seed,
        )
    return WordVectors(model.wv.index_to_key, model.wv.vectors)


TRAINERS: dict[str, Callable[..., WordVectors]] = {"ours": ours, "gensim": gensim}


def race_skip_grams(sentences: Sentences, threads: int) -> dict[str, Timing]:
    """From lists of words to vectors, the vocabulary included."""
    for train in TRAINERS.values():
        train(sentences[:100], threads)
    return race({name: partial(train, sentences, threads) for name, train in TRAINERS.items()}, rounds=3)
