import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi.data.trained_rows import TrainedRows


@given(st.lists(st.text(st.characters()), min_size=3))
def test_every_training_text_is_known_however_it_is_spaced(texts):
    assert TrainedRows.of(texts).share_of([f" {text}\n" for text in texts]) == 1


def test_the_hashes_are_frozen():
    assert TrainedRows.of(["Mast  Movie", "बुरा"]).hashes.tolist() == [1789071454, 4139463903, 2**32 - 1]


def test_a_large_set_takes_a_bounded_space_and_still_gives_the_share():
    rows = TrainedRows.of([f"comment {number}" for number in range(100_000)])
    assert rows.hashes.nbytes == 64 * 1024
    shares = [rows.share_of([f"comment {start + n}" for n in range(2000)]) for start in (0, 99_000, 99_950, 100_000)]
    assert shares == [1, pytest.approx(0.5, abs=0.08), 0, 0]
