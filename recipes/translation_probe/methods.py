"""Ways to translate a word. Each gives (Hindi words, Bengali words) scores; NaN is no answer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from khichdi.text.spelling import spelling_similarities
from khichdi.vectors.word_vectors import WordVectors
from recipes.common.vectors import unit
from recipes.translation_probe.alignment import centred, csls, self_learn
from recipes.translation_probe.count_vectors import by_stem, ppmi_vectors, with_inflections
from recipes.translation_probe.ten_words import PaperRun
from recipes.translation_probe.words import Side

# Chosen on the dev queries.
_WINDOWS, _STEM_LENGTH, _DIM = (2, 5), 4, 200
_VECTOR_WEIGHT, _FREQUENCY_WEIGHT = 0.16, 0.02


def score_pairs(hindi: Side, bengali: Side, run: PaperRun) -> dict[str, NDArray]:
    alike = spelling_similarities(hindi.words, bengali.words)
    # A near match says far more than a faint one. A translation is a common word, or about as common as its source.
    frequencies = bengali.log_frequencies
    likelihood = frequencies - np.abs(hindi.log_frequencies[:, None] - frequencies)
    spelling = np.maximum(alike, 0) ** 2 + _FREQUENCY_WEIGHT * likelihood

    def combine(nearness: NDArray) -> NDArray:
        return spelling + _VECTOR_WEIGHT * nearness

    aligned = self_learn(_vectors(hindi), _vectors(bengali), csls(alike), combine)
    return {
        "paper": _looked_up(run.hindi, hindi.words) @ _looked_up(run.bengali, bengali.words).T,
        "spelling": spelling,
        "aligned": aligned,
        "combined": combine(aligned),
    }


def best_first(scores: NDArray) -> NDArray[np.int64]:
    """The candidates that have a score. Of equals, the more frequent comes first."""
    return np.argsort(-scores, kind="stable")[: np.count_nonzero(~np.isnan(scores))]


def _vectors(side: Side) -> NDArray:
    """On so little text, counting aligns far better than skip-gram."""
    views = []
    for window in _WINDOWS:
        counts = side.corpus.cooccurrences(window)[side.rows]
        views += [counts[:, side.rows], by_stem(counts, side.corpus.vocabulary, _STEM_LENGTH)]
    vectors = centred(np.hstack([centred(ppmi_vectors(view, _DIM)) for view in views]))
    return centred(with_inflections(vectors, side.words))


def _looked_up(vectors: WordVectors, words: Sequence[str]) -> NDArray:
    absent = np.full(vectors.matrix.shape[1], np.nan, np.float32)
    return unit(np.array([vectors.get(word, absent) for word in words]))
