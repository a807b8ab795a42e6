from hypothesis import given
from hypothesis import strategies as st

from recipes.hindi_ablations.segmentation import learn_byte_pairs, learn_phrases

SENTENCES = [["of", "the", "of", "the", "of", "a", "the"]] * 30 + [["new", "delhi"]] * 10


def test_the_two_scores_choose_different_phrases():
    sentence = ["of", "the", "new", "delhi"]
    assert learn_phrases(SENTENCES, "count", 1)(sentence) == ["of_the", "new", "delhi"]
    assert learn_phrases(SENTENCES, "mikolov", 1)(sentence) == ["of", "the", "new_delhi"]


@given(st.lists(st.sampled_from(["of", "the", "a", "बुरा"])))
def test_units_lose_no_letter(words):
    assert " ".join(learn_phrases(SENTENCES, "count", 3)(words)).replace("_", " ").split() == words
    assert "".join(learn_byte_pairs(SENTENCES, 20)(words)).replace("▁", " ").split() == words
