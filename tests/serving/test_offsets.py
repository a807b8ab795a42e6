from hypothesis import given
from hypothesis import strategies as st

from khichdi.serving.offsets import Utf16Offsets


@given(st.text("aक😂𝐢\ud83d "), st.text())
def test_an_offset_is_the_length_in_utf16_of_what_precedes_it(before, after):
    units = len(before.encode("utf-16-le", "surrogatepass")) // 2
    assert Utf16Offsets(before + after).of(len(before)) == units
