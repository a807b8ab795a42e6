import subprocess
import sys

import pyarrow
import pyarrow.parquet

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
