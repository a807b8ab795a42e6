from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi import InputError
from khichdi.tables import open_table
from khichdi.tables.splitter import Splitter
from khichdi.tables.table import LONGEST_TEXT

PIECES = st.lists(
    st.sampled_from(["a", "क😂", " ", ",", ", ", "\t", '"', '""', '"a,b"', "\r", "\0", "x" * 20]), max_size=5
)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(PIECES.map("".join), st.sampled_from(["\n", "\r\n"])).map("".join), max_size=6),
    st.sampled_from(",\t"),
    st.sampled_from([None, "standard"]),
    st.integers(1, 3),
    st.booleans(),
)
def test_a_line_read_alone_is_read_as_any_other(lines, separator, quotes, width, is_padded):
    def read():
        found = []
        splitter = Splitter("a", separator, quotes, found.append, separator == ",", width, is_padded=is_padded)
        try:
            found.extend(splitter.rows(iter(lines)))
        except InputError as error:
            found.append(error)
        return list(map(repr, found))

    quick = read()
    with patch.object(Splitter, "_line_reader", lambda _: lambda _: []):
        assert quick == read()


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.txt", "\t")])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_cell_over_the_limit_is_read_as_any_other(tmp_path, name, separator, quote):
    rows = [["id", "text"], ["1", "mast"], ["2", quote + "a" * (LONGEST_TEXT + 1) + quote], ["3", "bura"]]
    (tmp_path / name).write_text("".join(separator.join(row) + "\n" for row in rows))
    with open_table(tmp_path / name, names=["text"]) as table:
        assert [table.columns, *(row.cells for row in table.sample)] == [[a, b.strip(quote)] for a, b in rows]
        assert not table.notes
