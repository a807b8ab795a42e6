from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from khichdi import InputError
from khichdi.tables import open_table

CALCULATED = {b' fullCalcOnLoad="1"': b""}


@pytest.fixture
def read(tmp_path):
    def read(cells, changes):
        """A column of these cells, with some changes to the XML that openpyxl writes."""
        book = openpyxl.Workbook()
        for cell in ["text", *cells]:
            book.active.append([cell, "a"])
        book.save(tmp_path / "first.xlsx")
        with ZipFile(tmp_path / "first.xlsx") as first, ZipFile(tmp_path / "a.xlsx", "w", ZIP_DEFLATED) as changed:
            for name in first.namelist():
                content = first.read(name).replace(b"<v></v>", b"<v/>").replace(b"<v />", b"<v/>")
                for old, new in changes.items():
                    content = content.replace(old, new)
                changed.writestr(name, content)
        with open_table(tmp_path / "a.xlsx", names=["text"]) as table:
            return [row.cells[0] for row in table.rows]

    return read


@pytest.mark.parametrize("stored", [b"<v/>", b"<v>0</v>"], ids=["openpyxl", "xlsxwriter"])
def test_a_text_that_was_stored_as_a_formula_is_that_text(read, stored):
    texts = ["mast", "=)) tu kutta hai", "ok", '=D "bura']
    assert read(texts, {b"<v/>": stored}) == texts


@pytest.mark.parametrize(
    ("changes", "value"),
    [({b"<v/>": b"<v>2</v>"}, 2), ({b"<v/>": b"<v>0</v>"}, 0), ({b'<c r="A3">': b'<c r="A3" t="str">'}, None)],
)
def test_a_formula_that_was_calculated_gives_its_value_even_an_empty_one(read, changes, value):
    assert read(["mast", "=B1"], CALCULATED | changes) == ["mast", value]


def test_the_escaped_halves_of_an_emoji_are_joined(read):
    assert read(["le _xD83D__xDD95_", "half _xD83D_"], {}) == ["le 🖕", "half \ud83d"]


def test_a_small_workbook_that_unpacks_to_a_huge_one_is_refused(read, monkeypatch):
    monkeypatch.setattr("khichdi.tables.workbook._SMALL", 1000)
    with pytest.raises(InputError, match="over 100 times its size"):
        read(["mast"], {b"mast": b"a" * 2**21})
