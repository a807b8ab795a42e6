"""Our skip-gram and gensim's, with the same settings."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.stats import pearsonr
from threadpoolctl import threadpool_limits

from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import Job, Row, Setup, Work, beside_ours, race
from benchmarks.harness.peers import import_peer
from khichdi import SkipGram, WordVectors
from khichdi.text.tokens import tokenize_all
from khichdi.vectors.corpus import Corpus

Sentences = list[list[str]]


def ours(sentences: Sentences, threads: int, seed: int = 0) -> WordVectors:
    return SkipGram(threads=threads, seed=seed).fit(sentences).vectors


def gensim(sentences: Sentences, threads: int, seed: int = 0) -> WordVectors:
    same = SkipGram()
    # Its workers call BLAS on single vectors, where BLAS's own threads only get in the way.
    with threadpool_limits(1, "blas"):
        model = import_peer("gensim.models").Word2Vec(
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


def skip_gram_rows(setup: Setup) -> Iterator[Row]:
    """From lists of words to vectors, the vocabulary included. Only the time is kept: these vectors score nothing."""
    sets = [comments(name, setup.data) for name in (["kannada"] if setup.quick else ["kannada", "malayalam", "tamil"])]
    parts = (part for labelled in sets for part in (labelled.train, labelled.dev, labelled.test) if part)
    sentences = list(tokenize_all(text for part in parts for text in part.texts))
    case, work = f"{sum(map(len, sentences)):,} words, 5 epochs", _work(sentences)
    if "cuda" in setup.devices:
        yield from _on_gpu(sentences, setup.threads, case, work)
    if setup.gpu_only:
        return
    for train in TRAINERS.values():
        train(sentences[:100], setup.threads)
    jobs = {name: partial(train, sentences, setup.threads) for name, train in TRAINERS.items()}
    yield from beside_ours(race(jobs, rounds=2 if setup.quick else 3), "skip-gram", case, work)


def _on_gpu(sentences: Sentences, threads: int, case: str, work: Work) -> Iterator[Row]:
    """GPU threads can overwrite each other's updates, so the row also says how well its vectors match the CPU's."""
    jobs: dict[str, Job] = {
        "ours": partial(SkipGram(device="cuda").fit, sentences),
        "our CPU path": partial(ours, sentences, threads),
    }
    on_gpu = SkipGram(device="cuda").fit(sentences).vectors
    on_cpu, again = (ours(sentences, threads, seed) for seed in (1, 2))
    case += f"; likeness {_likeness(on_gpu, on_cpu):.2f}, of two CPU seeds {_likeness(again, on_cpu):.2f}"
    yield from beside_ours(race(jobs, rounds=3), "skip-gram", case, work, device="cuda")


def _likeness(*both: WordVectors) -> float:
    """How well the two agree on the similarities of the commonest words."""
    return float(pearsonr(*(np.corrcoef(vectors.matrix[:1000]).ravel() for vectors in both)).statistic)


def _work(sentences: Sentences) -> Work:
    """Each word that subsampling keeps reads and writes its own two rows and its negatives'."""
    same, corpus = SkipGram(), Corpus.build(sentences, 1)
    windows = same.epochs * float(corpus.counts @ corpus.keep_chances(same.subsample).clip(max=1))
    lengths = np.diff(corpus.offsets)
    # A window's reach is drawn from 1 to its size, and it ends with the sentence.
    pairs = sum((1 - (gap - 1) / same.window) * 2 * (lengths - gap).clip(0).sum() for gap in range(1, same.window + 1))
    flops = 6 * same.dim * (1 + same.negatives) * windows * pairs / lengths.sum()
    return Work(flops, 2 * 4 * same.dim * (2 + same.negatives) * windows)
