"""Where pyarrow, Excel and `csv` have limits of their own."""

import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pytest

from khichdi import InputError
from khichdi.data.columns import text_column
from khichdi.tables import open_table
from khichdi.tables.table import LONGEST_TEXT
from khichdi.tables.writing import write_table

COPY = """
import sys
from pathlib import Path
from khichdi.tables import open_table
from khichdi.tables.writing import write_table
class NoPandas:
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, NoPandas)
for name in ("b.parquet", "b.csv", "b.jsonl", "b.xlsx"):
    with open_table(Path("a.parquet")) as table:
        write_table(Path(name), table.columns[: table.width], [[row.cells for row in table.rows]], table.types)
"""


def test_nanoseconds_survive_without_pandas(tmp_path):
    exact, times = pyarrow.timestamp("ns"), [1_700_000_000_123_456_789, 1_700_000_000 * 10**9, None]
    columns = {
        "at": pyarrow.array(times, exact),
        "zoned": pyarrow.array(times, pyarrow.timestamp("ns", "+05:30")),
        "took": pyarrow.array(times, pyarrow.duration("ns")),
        "far": pyarrow.array([10**15, 0, None], pyarrow.timestamp("ms")),
        "edits": pyarrow.array([[{"at": each}] for each in times], pyarrow.list_(pyarrow.struct({"at": exact}))),
        "seen": pyarrow.array([[("a", each)] for each in times], pyarrow.map_(pyarrow.string(), exact)),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    subprocess.run([sys.executable, "-c", COPY], cwd=tmp_path, check=True)
    assert pyarrow.parquet.read_table(tmp_path / "b.parquet") == pyarrow.parquet.read_table(tmp_path / "a.parquet")
    _, first, second, _ = (tmp_path / "b.csv").read_text().splitlines()
    assert first.startswith("2023-11-14 22:13:20.123456789,2023-11-15 03:43:20.123456789+05:30,")
    assert second.startswith("2023-11-14 22:13:20,2023-11-15 03:43:20+05:30,")


def test_an_emoji_counts_twice_in_a_workbook(tmp_path):
    write_table(tmp_path / "a.xlsx", ["text"], [[[fits := "😂" * 16_383 + "क"]]])
    with open_table(tmp_path / "a.xlsx") as table:
        assert table.sample[0].cells == [fits]
    with pytest.raises(InputError, match=r"row 2 .* Excel's limit"):
        write_table(tmp_path / "a.xlsx", ["text"], [[["😂" * 16_384]]])


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.txt", "\t")])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_cell_over_the_limit_is_read_as_any_other(tmp_path, name, separator, quote):
    rows = [["id", "text"], ["1", "mast"], ["2", quote + "a" * (LONGEST_TEXT + 1) + quote], ["3", "bura"]]
    (tmp_path / name).write_text("".join(separator.join(row) + "\n" for row in rows))
    with open_table(tmp_path / name, names=["text"]) as table:
        assert [table.columns, *(row.cells for row in table.sample)] == [[a, b.strip(quote)] for a, b in rows]
        assert not table.notes


@pytest.mark.parametrize(
    ("name", "given", "notes"), [("Mood", None, 1), ("label", None, 1), ("Mood", "Mood", 0), ("body", None, 0)]
)
def test_a_lone_column_of_labels_gets_a_note(tmp_path, name, given, notes):
    (tmp_path / "a.csv").write_text(f"{name}\ngood\nbad\n")
    with open_table(tmp_path / "a.csv", names=["mood"]) as table:
        assert text_column(table, given, tasks=["mood"]) == 0
        assert ["is named like labels" in each for each in table.notes] == [True] * notes
