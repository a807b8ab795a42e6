"""From untagged sources to the tagger.

Words get first tags by rule. Then each half of the sentences is tagged again by a tagger of the other half, which finds
misspelled English and comments in the wrong language. The last tagger learns from those tags.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from khichdi.tagging.context import ENGLISH, Context
from khichdi.tagging.ngrams import NgramTagger
from khichdi.tagging.spellings import STEP, SpellingHashes, Spellings
from khichdi.text import LATEST_TEXT_RULES
from recipes.ready_models.languages.frequencies import WITHOUT_COMMENTS, Vocabulary
from recipes.ready_models.languages.sources import LANGUAGES, Source

_SCRIPTS = {
    "Latin": LANGUAGES,
    "Devanagari": ["hi", "mr"],
    "Arabic": ["hi"],
    "Bengali": ["bn"],
    "Tamil": ["ta"],
    "Telugu": ["te"],
    "Kannada": ["kn"],
    "Malayalam": ["ml"],
    "Gujarati": ["gu"],
    "Gurmukhi": ["pa"],
}
# All were chosen on dev rows.
_BUCKETS, _EPOCHS, _BATCH, _RATE = 2**18, 2, 4000, 0.15
_FLATTENING = 0.55  # a word weighs as this power of its frequency: new words are more like rare ones
_UNSEEN, _UNSEEN_DECAY = 1.5e-4, 0.55  # a spelling's worth as a frequency, and what each letter leaves of it
_BORROWING = 0.003  # a language with no comments in the sources may well use its neighbours' chat words
_MOST_WORDS = 80_000
_MIXES = [(0.3, 0.8), (0.85, 0.2)]  # a share of English words, and the share of comments that have it
_STRAY_SHARE = 0.0001  # of a comment's words, in each language that it is not in
_NAMES_SHARE = 0.01  # the same in the English tweets, which are full of Indian names
_STICKINESS, _LEAST_TAG = 0.25, 0.1
_PRIORS = {"en": 6, "hi": 10, "ta": 10, "te": 2.5, "bn": 2, "kn": 10, "ml": 6, "mr": 1.5, "gu": 0.7, "pa": 0.7}
_TRUST = {"comments": 300.0, "wikipedia": 1e9, "lexicon": 1e9}  # the odds that a text is in its source's language


def train_tagger(sources: Sequence[Source], seed: int) -> NgramTagger:
    vocabulary, random = Vocabulary(sources), np.random.default_rng(seed)
    orders = [random.permutation(len(source.sentences)) for source in sources]
    halves = [
        [
            source._replace(sentences=[source.sentences[at] for at in order[half::2]])
            for source, order in zip(sources, orders, strict=True)
        ]
        for half in range(2)
    ]
    tags = []
    for retagged, learned in (halves, halves[::-1]):
        first_tags = [vocabulary.first_tags(source) for source in learned]
        tagger = fit(vocabulary, vocabulary.frequencies(learned, first_tags), random)
        tags += [_tags_again(tagger, source) for source in retagged]
    return fit(vocabulary, vocabulary.frequencies([*halves[0], *halves[1]], tags), random)


def fit(vocabulary: Vocabulary, frequencies: NDArray, random: np.random.Generator) -> NgramTagger:
    """From (words, languages)."""
    seen = np.flatnonzero(frequencies.any(1))
    frequencies, hashes = frequencies[seen], SpellingHashes.of([vocabulary.words[at] for at in seen])
    grams = _gram_counts(hashes)
    gram_scores = _in_steps(_fit_grams(grams, _balanced(frequencies, vocabulary.is_latin[seen]), random))

    by_spelling = softmax(grams @ gram_scores * STEP, axis=1)
    worth = _UNSEEN * _UNSEEN_DECAY ** np.minimum(vocabulary.lengths[seen], 8)
    likelihoods = frequencies + worth[:, None] * by_spelling
    borrowed = _BORROWING * frequencies[:, 1:].max(1, keepdims=True) * vocabulary.is_latin[seen, None]
    likelihoods[:, WITHOUT_COMMENTS] += borrowed
    surprise = abs(likelihoods / likelihoods.sum(1, keepdims=True) - by_spelling).sum(1)
    listed = np.argsort(-surprise * frequencies.sum(1), kind="stable")[:_MOST_WORDS]
    words, firsts = np.unique(hashes.words[listed], return_index=True)
    relative = (likelihoods / likelihoods.max(1, keepdims=True))[listed[firsts]]
    spellings = Spellings(gram_scores, words, _in_steps(np.log(relative + 1e-9)))
    return NgramTagger(LANGUAGES, _SCRIPTS, spellings, _context(_PRIORS, _STRAY_SHARE), LATEST_TEXT_RULES)


def _context(priors: Mapping[str, float], stray_share: float) -> Context:
    """A comment is in English, or in another language with a little English or with much."""
    kinds = [(ENGLISH, 1.0, 1.0), *((at, *mix) for at in range(1, len(LANGUAGES)) for mix in _MIXES)]
    shares = np.full((len(kinds), len(LANGUAGES)), stray_share, np.float32)
    for kind_shares, (language, english, _) in zip(shares, kinds, strict=True):
        kind_shares[language] = 1 - english
        kind_shares[ENGLISH] = english
    odds = [priors.get(LANGUAGES[language], 1) * share for language, _, share in kinds]
    return Context(np.array(odds, np.float32), shares, _STICKINESS)


def _tags_again(tagger: NgramTagger, source: Source) -> NDArray[np.float32]:
    """(words of the source, languages)"""
    priors = {source.language: _TRUST[source.genre]} if source.language else {}
    told = replace(tagger, context=_context(priors, _NAMES_SHARE if source.language == "en" else _STRAY_SHARE))
    tags = told.probabilities(source.sentences)[:, : len(LANGUAGES)]
    return tags * (tags > _LEAST_TAG)


def _balanced(frequencies: NDArray, is_latin: NDArray[np.bool_]) -> NDArray[np.float32]:
    """(words, languages): weights in training, with the same total for each language of a script."""
    weights = frequencies**_FLATTENING
    for script in (is_latin, ~is_latin):
        totals = weights[script].sum(0)
        weights[script] *= script.sum() / np.count_nonzero(totals) / np.maximum(totals, 1e-9)
    return weights.astype(np.float32)


def _gram_counts(hashes: SpellingHashes) -> csr_array:
    """(words, buckets)"""
    sizes, characters = hashes.grams.shape
    buckets = (hashes.grams.T.ravel() % _BUCKETS).astype(np.int32)
    rows = np.append(hashes.starts, characters) * sizes
    counts = csr_array(((buckets > 0).astype(np.float32), buckets, rows), shape=(len(hashes.starts), _BUCKETS))
    counts.eliminate_zeros()
    return counts


def _fit_grams(grams: csr_array, weights: NDArray, random: np.random.Generator) -> NDArray[np.float32]:
    """(buckets, languages): softmax regression by AdaGrad, which stops early in place of a penalty."""
    scores = np.zeros((_BUCKETS, len(LANGUAGES)), np.float32)
    squares = np.ones_like(scores)
    for _ in range(_EPOCHS):
        for rows in np.array_split(random.permutation(len(weights)), len(weights) // _BATCH + 1):
            batch = grams[rows]
            errors = softmax(batch @ scores, axis=1) * weights[rows].sum(1, keepdims=True) - weights[rows]
            used = np.flatnonzero(np.bincount(batch.indices))
            gradient = (batch.T @ errors)[used]
            squares[used] += gradient**2
            scores[used] -= _RATE * gradient / np.sqrt(squares[used])
    return scores


def _in_steps(scores: NDArray) -> NDArray[np.int8]:
    return np.rint(scores / STEP).clip(-127, 127).astype(np.int8)
