import pytest

from khichdi import WordVectors
from khichdi.cli import main

TEXT = "तू बुरा है।\nYou are BAD\n\nবোকা 😂\n" * 5


@pytest.fixture
def embed(invoke, tmp_path):
    def run(content, *options, out="vectors.bin"):
        (tmp_path / "text").write_bytes(content)
        return invoke(main, "embed", tmp_path / "text", "--out", tmp_path / out, "--dim", 4, "--threads", 1, *options)

    return run


def test_a_windows_file_gives_the_clean_files_vectors(embed, tmp_path):
    code, printed, _ = embed(TEXT.encode(), "--nearest", "Bad")
    assert code == 0
    assert "bad: " in printed
    embed(TEXT.replace("\n", "\r\n").encode("utf-16"), out="windows.txt")
    vectors = WordVectors.load(tmp_path / "vectors.bin")
    assert set(vectors) == {"तू", "बुरा", "है", "you", "are", "bad", "বোকা", "😂"}
    assert vectors == WordVectors.load(tmp_path / "windows.txt")


def test_mistakes_get_one_line(embed, invoke, tmp_path):
    assert "has no words" in embed(b"...")[0]
    assert "is the input file" in embed(b"ok", out="text")[0]
    assert "unpacked" in embed(b"ok", out="vectors.bin.gz")[0]
    assert "window must be" in embed(b"ok", "--window", 0)[0]
    assert "No such file" in invoke(main, "embed", tmp_path / "absent", "--out", tmp_path / "out")[0]
    assert "--out" in invoke(main, "embed", tmp_path / "text")[0]


def test_an_option_that_does_not_apply_gets_a_note(embed):
    assert "--negatives does not apply to GloVe" in embed(TEXT.encode(), "--method", "glove", "--negatives", 3)[2]
    assert "--negatives does not apply" in embed(TEXT.encode(), "--objective", "softmax", "--negatives", 3)[2]
    assert "does not apply" not in embed(TEXT.encode(), "--negatives", 3)[2]
