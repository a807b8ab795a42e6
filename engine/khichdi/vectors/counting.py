"""Which words occur near which."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from khichdi.vectors.corpus import Corpus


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
