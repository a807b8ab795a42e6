import pytest

from khichdi import InputError
from khichdi.data.files import read_text
from khichdi.storage.files import replacing


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["+¢\n", "text\nतू बुरा है 😂\n", "ok\n", "தமிழ்\n" * 500, "a\n" * 9000 + "বোকা\n"])
def test_text_is_read_in_any_unicode_encoding(tmp_path, encoding, text):
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file") == text


def test_utf8_with_a_broken_byte_is_not_read_as_something_else(tmp_path):
    (tmp_path / "file").write_bytes("तू बुरा है\n".encode() * 50 + b"\xe0\xa4\n")
    with pytest.raises(InputError, match="UTF-8"):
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
