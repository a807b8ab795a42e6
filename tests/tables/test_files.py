import pytest

from khichdi import InputError
from khichdi.storage.files import replacing
from khichdi.tables.files import read_text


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


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(tmp_path / "file") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
