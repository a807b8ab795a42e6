"""The word2vec file formats: a line with the two sizes, then each word and its numbers."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from io import BufferedReader
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from khichdi.errors import InputError, list_some
from khichdi.storage.files import replacing
from khichdi.tables.files import STANDARD_STREAM

_FLOAT = np.dtype("<f4")
_LONGEST_FIRST_LINE = 2**20
_ENDS_IN_A_NUMBER = re.compile(rb"\s[-+]?(\.?\d[-+.\deE]*|nan|inf)$")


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


def read_word2vec(path: Path, *, binary: bool, skip_bad: bool = False) -> tuple[list[str], NDArray[np.float32]]:
    """The words and their (words, dim) matrix. Of a repeated word the first row counts, as in gensim."""
    check_name(path)
    rows: dict[str, NDArray] = {}
    found = 0
    bad = []
    with path.open("rb") as file:
        try:
            promised, dim = _sizes(file, binary=binary)
            if not 0 < dim <= path.stat().st_size:
                raise ValueError
            read_rows = _binary_rows if binary else _text_rows
            for word, numbers in read_rows(file, dim):
                row = numbers.reshape(dim)
                found += 1
                try:
                    rows.setdefault(word.decode(), row)
                except UnicodeDecodeError:  # told at the end, as a file of the other form also seems to have such words
                    bad.append(f"word {found:,} ({word.decode(errors='replace')[:30]!r})")
        except ValueError:
            form = "binary" if binary else "text"
            mend = f"it is damaged, or needs binary={not binary}"
            raise InputError(f"{path} is not a {form} word2vec file (it fails after {found} words): {mend}") from None
    if promised not in (None, found):
        raise InputError(f"{path} holds {found} words where its first line says {promised}: it is damaged")
    if bad and not skip_bad:
        cause = f"not UTF-8, perhaps cut in mid-character: {list_some(bad, 3)}"
        raise InputError(f"{path}: {cause}. skip_bad=True leaves such words out")
    return list(rows), np.array(list(rows.values()), np.float32).reshape(-1, dim)


def _sizes(file: BufferedReader, *, binary: bool) -> tuple[int | None, int]:
    """The number of words and of dimensions. GloVe's text has no line for them, so its first row tells the second."""
    has_mark = file.read(len(BOM_UTF8)) == BOM_UTF8
    start = len(BOM_UTF8) if has_mark else 0
    file.seek(start)
    first = file.readline(_LONGEST_FIRST_LINE).split()
    if binary or (len(first) == 2 and all(map(bytes.isdigit, first))):
        words, dim = map(int, first)
        return words, dim
    file.seek(start)
    return None, len(first) - 1


def _text_rows(file: BufferedReader, dim: int) -> Iterator[tuple[bytes, NDArray]]:
    for line in filter(bytes.strip, file):
        # A few of GloVe's published keys have spaces, such as ". . .". A number among them is one too many.
        word, *numbers = line.strip().rsplit(maxsplit=dim)
        if _ENDS_IN_A_NUMBER.search(word):
            raise ValueError
        yield word, np.array(numbers, np.float32)


def _binary_rows(file: BufferedReader, dim: int) -> Iterator[tuple[bytes, NDArray]]:
    while word := _next_word(file):
        yield word, np.frombuffer(file.read(dim * _FLOAT.itemsize), _FLOAT)


def _next_word(file: BufferedReader) -> bytes:
    """All up to a space, or nothing at the file's end."""
    word = bytearray()
    while (byte := file.read(1)) not in (b" ", b""):
        word += byte
    return bytes(word).lstrip(b"\n")
