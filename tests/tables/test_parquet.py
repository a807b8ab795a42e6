import pyarrow
import pyarrow.parquet
import pytest

from khichdi import InputError
from khichdi.tables import open_table


def test_a_wide_cell_that_recurs_is_unpacked_a_few_rows_at_a_time(tmp_path):
    wide = pyarrow.DictionaryArray.from_arrays([0] * 40, ["a" * 2**20])
    pyarrow.parquet.write_table(pyarrow.table({"text": wide}), tmp_path / "a.parquet", store_schema=False)
    before = pyarrow.total_allocated_bytes()
    with open_table(tmp_path / "a.parquet") as table:
        assert len(table.sample) < 10
        in_use = [pyarrow.total_allocated_bytes() - before for _ in table.rows]
    assert len(in_use) == 40
    assert max(in_use) < 16 * 2**20


def test_rows_keep_their_order_as_batches_grow_across_row_groups(tmp_path):
    texts = [f"comment {number}" for number in range(1000)]
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), tmp_path / "a.parquet", row_group_size=70)
    with open_table(tmp_path / "a.parquet") as table:
        assert [(row.line, *row.cells) for row in table.rows] == list(enumerate(texts, start=1))


def test_a_page_too_large_for_memory_is_refused_and_not_called_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr("khichdi.tables.parquet._LARGEST_PAGE", 2**20)
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a" * 2**21]}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="smaller row groups"), open_table(tmp_path / "a.parquet"):
        pass
