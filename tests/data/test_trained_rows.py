import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi.data.trained_rows import TrainedRows


@given(st.lists(st.text(st.characters()), min_size=3))
def test_every_training_text_is_known_however_it_is_spaced(texts):
    assert TrainedRows.of(texts).share_of([f" {text}\n" for text in texts]) == 1


def test_the_hashes_are_frozen():
    assert TrainedRows.of(["Mast  Movie", "बुरा"]).hashes.tolist() == [1789071454, 4139463903, 2**32 - 1]


def numbered(start, count):
    return [f"comment {number}" for number in range(start, start + count)]


def test_a_large_set_tells_of_each_text():
    rows = TrainedRows.of(numbered(0, 100_000))
    assert rows.may_hold(numbered(99_990, 20)).tolist() == [True] * 10 + [False] * 10


def test_the_sample_in_an_older_folder_gives_the_share_and_clears_only_new_rows():
    rows = TrainedRows(TrainedRows.of(numbered(0, 100_000)).hashes[:16_384])
    shares = [rows.share_of(numbered(start, 2000)) for start in (0, 99_000, 99_950, 100_000)]
    assert shares == [1, pytest.approx(0.5, abs=0.08), 0, 0]
    assert rows.may_hold(numbered(99_000, 2000))[:1000].all()
    assert not rows.may_hold(numbered(100_000, 2000)).any()
