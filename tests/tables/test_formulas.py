import csv
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi.settings import Layout
from khichdi.tables import formulas, open_table
from khichdi.tables.writing import write_table

TEXTS = ["=1+1", "+cmd", "-2+3", "@asha mast", "\t=1", "\r=1", "-", "-1\n"]
KEPT = ["-1", "+0.5", "-1e-05", "+919876543210", "a=b", "'mast'", "'-1", ""]


def cells_in(path, separator=","):
    with path.open(newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_a_file_holds_no_formula_and_its_numbers_stay(tmp_path, name, separator):
    write_table(tmp_path / name, ["=text", "score"], [[[text, -0.5] for text in TEXTS + KEPT]])
    header, *rows = cells_in(tmp_path / name, separator)
    assert header == ["'=text", "score"]
    assert rows == [[f"'{text}", "-0.5"] for text in TEXTS] + [[text, "-0.5"] for text in KEPT]


@given(st.lists(st.text('=+-@\t\r\n1.a,"', max_size=4), min_size=1, max_size=4))
def test_marked_cells_are_read_back_as_they_were(tmp_path, texts):
    rows = [[text, "-ve"] for text in texts]
    write_table(tmp_path / "a.csv", ["text", "label"], [rows])
    with open_table(tmp_path / "a.csv") as table:
        assert [row.cells for row in table.rows] == rows


def test_raw_cells_are_written_and_read_as_they_are(tmp_path):
    rows = [["=1+1", "'=1+1"]]
    write_table(tmp_path / "a.csv", ["text", "label"], [rows], raw_cells=True)
    with open_table(tmp_path / "a.csv", Layout(raw_cells=True)) as table:
        assert [row.cells for row in table.rows] == rows == cells_in(tmp_path / "a.csv")[1:]


def test_standard_output_is_marked_if_it_is_a_file_and_not_if_it_is_a_pipe(tmp_path, monkeypatch):
    reading_end, writing_end = os.pipe()
    for target in (os.open(tmp_path / "a.csv", os.O_WRONLY | os.O_CREAT), writing_end):
        with os.fdopen(target, "w") as output, monkeypatch.context() as patch:
            patch.setattr("sys.stdout", output)
            write_table(Path("-"), ["text"], [[["=1+1"]]])
    with os.fdopen(reading_end) as pipe:
        assert pipe.read() == "text\n=1+1\n"
    assert (tmp_path / "a.csv").read_text() == "text\n'=1+1\n"


def test_a_broken_line_is_marked_wherever_a_cell_might_start():
    assert formulas.marked_line('=a,-1,"@b;+c\t=d,e-f,-2\n') == "'=a,-1,\"'@b;'+c\t'=d,e-f,-2\n"
