from khichdi.vectors.corpus import Corpus


def test_counts_fall_with_distance_and_stop_at_a_sentences_end():
    counts = Corpus.build([["a", "b", "c"], ["d"]], 1).cooccurrences(window=5).toarray()
    assert counts.tolist() == [[0, 1, 0.5, 0], [1, 0, 1, 0], [0.5, 1, 0, 0], [0, 0, 0, 0]]
