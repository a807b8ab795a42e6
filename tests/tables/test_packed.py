"""A small compressed file may unpack to more than fits in memory."""

import pyarrow
import pytest

from khichdi import InputError
from khichdi.tables import open_table

CODECS = {"gz": "gzip", "zst": "zstd", "bz2": "bz2"}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr("khichdi.tables.files._SMALL", 2**16)

    def read(name, content):
        with pyarrow.CompressedOutputStream(tmp_path / name, CODECS[name.rpartition(".")[2]]) as file:
            file.write(content)
        with open_table(tmp_path / name) as table:
            return list(table.rows)

    return read


@pytest.mark.parametrize("ending", CODECS)
def test_a_huge_line_is_refused(read, ending):
    with pytest.raises(InputError, match=r"line 2: over [\d,]+ characters long: unpack"):
        read(f"a.csv.{ending}", b"text\n" + b"a" * 2**19)


def test_a_huge_json_document_is_refused(read):
    with pytest.raises(InputError, match="over 100 times its size"):
        read("a.json.zst", b"[\n" + b"{},\n" * 2**15 + b"{}]")


def test_many_short_lines_have_no_limit(read):
    assert len(read("a.csv.zst", b"text\n" + (b"a" * 99 + b"\n") * 2000)) == 2000


def test_a_long_window_is_named_and_not_called_damage(tmp_path):
    # A frame's header, with a window of 2 ** 31 bytes, and one block that is stored as it is.
    (tmp_path / "a.txt.zst").write_bytes(b"\x28\xb5\x2f\xfd\x00\xa8" + b"\x29\x00\x00" + b"mast\n")
    with pytest.raises(InputError, match="zstd -d --long=31"), open_table(tmp_path / "a.txt.zst"):
        pass
