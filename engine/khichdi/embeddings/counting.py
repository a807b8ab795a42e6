"""Which words occur near which, and vectors made from those counts alone."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from khichdi.embeddings.corpus import Corpus

_CONTEXT_POWER = 0.75


def cooccurrences(corpus: Corpus, window: int) -> csr_array:
    """(words, words), symmetric. Two words that stand n apart in a sentence count 1/n."""
    size, words = len(corpus.vocabulary), corpus.words
    sentences = np.repeat(np.arange(len(corpus.offsets) - 1), np.diff(corpus.offsets))
    counts = csr_array((size, size), dtype=np.float32)
    for gap in range(1, min(window + 1, np.diff(corpus.offsets).max())):
        together = sentences[:-gap] == sentences[gap:]
        pairs = words[:-gap][together], words[gap:][together]
        counts += coo_array((np.full(len(pairs[0]), 1 / gap, np.float32), pairs), shape=counts.shape).tocsr()
    return counts + counts.T


def ppmi_vectors(corpus: Corpus, rows: NDArray[np.int64], *, window: int, dim: int) -> NDArray[np.float32]:
    """(rows, at most dim): the SVD of these words' positive mutual information with each other (Levy et al. 2015)."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    counts = cooccurrences(corpus, window).tocoo()
    totals = counts.sum(1)
    chances = totals**_CONTEXT_POWER / (totals**_CONTEXT_POWER).sum()
    counts.data = np.maximum(np.log(counts.data / totals[counts.row] / chances[counts.col]), 0)
    left, values, _ = randomized_svd(normalize(counts.tocsr()[rows][:, rows]), dim, n_iter=3, random_state=0)
    return (left * np.sqrt(values)).astype(np.float32)
