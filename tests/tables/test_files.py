import pyarrow
import pytest

from khichdi import InputError
from khichdi.tables import open_table
from khichdi.tables.files import read_text

CODECS = {"gz": "gzip", "zst": "zstd", "bz2": "bz2"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["+¢\n", "text\nतू बुरा है 😂\n", "ok\n", "தமிழ்\n" * 500, "a\n" * 9000 + "বোকা\n"])
def test_text_is_read_in_any_unicode_encoding(tmp_path, encoding, text):
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file") == text


@pytest.mark.parametrize("stray", [b"\x92", "😂".encode()[:3]])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_stray_byte_stops_at_its_line_and_garbles_no_later_one(tmp_path, stray, line_end):
    lines = [b"mast", b"ok", b"it" + stray + b"s", *[b"a" * 1000] * 1100, "तू बुरा है".encode()]
    (tmp_path / "file").write_bytes(line_end.join(lines))
    with pytest.raises(InputError, match=r"line 3: not UTF-8 text: save it as UTF-8.*--encoding"):
        read_text(tmp_path / "file")


def test_the_line_is_right_in_utf16_where_gurmukhi_has_the_byte_of_a_line_feed(tmp_path):
    (tmp_path / "file").write_bytes("ਗੰਦਾ\nਗੰਦਾ \ud83d ok\n".encode("utf-16", "surrogatepass"))
    with pytest.raises(InputError, match="line 2: not UTF-16"):
        read_text(tmp_path / "file")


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
