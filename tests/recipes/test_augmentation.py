import numpy as np

from khichdi import WordVectors
from recipes.hindi_ablations.augmentation import dropping, swapping


def test_dropping_keeps_the_order_and_about_the_share():
    kept = dropping(0.1)(range(2000), np.random.default_rng(0))
    assert kept == sorted(kept)
    assert 1750 < len(kept) < 1850


def test_a_word_is_swapped_for_another_of_its_cluster():
    words = [f"{cluster}{n}" for cluster in "ab" for n in range(6)]
    *swapped, unknown = swapping(1, WordVectors(words, np.eye(2).repeat(6, 0)))([*words, "?"], np.random.default_rng(0))
    assert all(new[0] == old[0] and new != old for new, old in zip(swapped, words, strict=True))
    assert unknown == "?"
