import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi import InputError
from khichdi.tables import open_table, writing
from khichdi.tables.writing import write_table

PIECES = st.sampled_from(["a", "क😂", " ", ",", ", ", "\t", '"', '""', '"a,b"', "\r", "\n", "\0", "x" * 20])
TEXTS = st.lists(PIECES, max_size=10).map("".join)
CELLS = [TEXTS, st.floats(), TEXTS | st.floats() | st.integers() | st.none() | st.booleans() | st.just(["a"])]
ROWS = st.lists(st.sampled_from(CELLS), min_size=1, max_size=3).flatmap(
    lambda columns: st.lists(st.tuples(*columns), min_size=1, max_size=4)
)


@settings(max_examples=200)
@given(ROWS, st.sampled_from(",\t"))
def test_rows_are_written_as_csv_writes_them(rows, separator):
    csv.writer(wanted := io.StringIO(newline=""), delimiter=separator).writerows(
        map(writing._flat, row) for row in rows
    )
    assert writing._delimited(rows, separator, "\r\n") == wanted.getvalue()


def test_an_emoji_counts_twice_in_a_workbook(tmp_path):
    write_table(tmp_path / "a.xlsx", ["text"], [[[fits := "😂" * 16_383 + "क"]]])
    with open_table(tmp_path / "a.xlsx") as table:
        assert table.sample[0].cells == [fits]
    with pytest.raises(InputError, match=r"row 2 .* Excel's limit"):
        write_table(tmp_path / "a.xlsx", ["text"], [[["😂" * 16_384]]])
