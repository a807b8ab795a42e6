"""Word vectors made from co-occurrence counts alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

_CONTEXT_POWER = 0.75
_LEAST_CONTEXT_WEIGHT = 15
_LEAST_LIKENESS, _LIKE_WEIGHT = 0.3, 0.5


def by_stem(counts: csr_array, contexts: Sequence[str], length: int) -> csr_array:
    """(words, stems): the sum of the columns whose contexts begin with the same `length` characters."""
    _, stems = np.unique([context[:length] for context in contexts], return_inverse=True)
    return counts @ csr_array((np.ones(len(stems), np.float32), (np.arange(len(stems)), stems)))


def ppmi_vectors(counts: csr_array, dim: int) -> NDArray[np.float32]:
    """(words, at most dim): the SVD of each row's positive mutual information with the columns (Levy et al. 2015).

    Rare columns are left out, since mutual information overrates them. A row with no others gets zeros.
    """
    pairs = counts.tocoo()
    totals, context_totals = pairs.sum(1), pairs.sum(0)
    chances = context_totals**_CONTEXT_POWER / (context_totals**_CONTEXT_POWER).sum()
    information = np.log(pairs.data / totals[pairs.row] / chances[pairs.col])
    pairs.data = np.maximum(information, 0) * (context_totals[pairs.col] >= _LEAST_CONTEXT_WEIGHT)
    left, values, _ = randomized_svd(normalize(pairs.tocsr()), dim, n_iter=3, random_state=0)
    return (left * np.sqrt(values)).astype(np.float32)


def with_inflections(vectors: NDArray, words: Sequence[str]) -> NDArray[np.float32]:
    """Each vector plus a share of those of words spelled much like it: mostly its inflections, which split its text."""
    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), dtype=np.float32).fit_transform(words)
    likeness = coo_array(ngrams @ ngrams.T)
    likeness.data *= (likeness.data >= _LEAST_LIKENESS) & (likeness.row != likeness.col)
    likeness.eliminate_zeros()
    total = np.maximum(likeness.sum(1), 1)  # however many such words there are, they weigh less than the word
    return vectors + _LIKE_WEIGHT * (likeness @ vectors) / total[:, None]
