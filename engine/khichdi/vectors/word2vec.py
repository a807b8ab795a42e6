"""The word2vec file formats: a line with the two sizes, then each word and its numbers."""

from collections.abc import Iterator, Sequence
from io import BufferedReader
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from khichdi.data.files import STANDARD_STREAM
from khichdi.errors import InputError
from khichdi.storage.files import replacing

_FLOAT = np.dtype("<f4")


def check_name(path: Path) -> None:
    if path.suffix.lower() in (".gz", ".bz2", ".xz", ".zip") or path == STANDARD_STREAM:
        raise InputError(f"{path}: vectors are kept in a plain, unpacked file, such as vectors.bin or vectors.txt")


def write_word2vec(path: Path, words: Sequence[str], matrix: NDArray, *, binary: bool) -> None:
    check_name(path)
    for word in words:
        if word.encode().split() != [word.encode()]:
            raise InputError(f"a word2vec file cannot hold the key {word!r}: it is empty or has a space in it")
    # Nine significant digits give a float32 back exactly.
    row_format = " ".join(["%.9g"] * matrix.shape[1]).encode()
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(words, matrix, strict=True):
            numbers = row.astype(_FLOAT).tobytes() if binary else row_format % tuple(row.tolist())
            file.write(b"%s %s\n" % (word.encode(), numbers))


def read_word2vec(path: Path, *, binary: bool) -> tuple[list[str], NDArray[np.float32]]:
    """The words and their (words, dim) matrix. Of a repeated word the first row counts, as in gensim."""
    check_name(path)
    rows: dict[str, NDArray] = {}
    found = 0
    with path.open("rb") as file:
        try:
            promised, dim = map(int, file.readline(100).decode("utf-8-sig").split())
            if not 0 < dim <= path.stat().st_size:
                raise ValueError
            for word, row in _binary_rows(file, dim) if binary else _text_rows(file):
                rows.setdefault(word.decode(), row.reshape(dim))
                found += 1
        except ValueError:
            form = "binary" if binary else "text"
            mend = f"it is damaged, or needs binary={not binary}"
            raise InputError(f"{path} is not a {form} word2vec file (it fails after {found} words): {mend}") from None
    if found != promised:
        raise InputError(f"{path} holds {found} words where its first line says {promised}: it is damaged")
    return list(rows), np.array(list(rows.values()), np.float32).reshape(-1, dim)


def _text_rows(file: BufferedReader) -> Iterator[tuple[bytes, NDArray]]:
    for line in filter(bytes.strip, file):
        word, *numbers = line.split()
        yield word, np.array(numbers, np.float32)


def _binary_rows(file: BufferedReader, dim: int) -> Iterator[tuple[bytes, NDArray]]:
    while word := b"".join(iter(lambda: file.read(1).strip(b" "), b"")).lstrip(b"\n"):
        yield word, np.frombuffer(file.read(dim * _FLOAT.itemsize), _FLOAT)
