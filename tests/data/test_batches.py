from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from khichdi.data import batches


@given(st.lists(st.text("ab", max_size=12), max_size=30))
def test_texts_at_hand_are_batched_as_a_stream_is(texts):
    with patch.multiple(batches, BATCH_TEXTS=4, BATCH_CHARACTERS=10):
        at_hand = list(batches.batches_of(texts))
        streamed = list(batches.in_batches(texts, len))
    assert list(map(list, at_hand)) == (streamed or [[]])
    assert all(batch.lengths.tolist() == list(map(len, batch)) for batch in at_hand)
