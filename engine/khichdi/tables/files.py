"""Reading a user's file as text, and unpacking it on the way if it is compressed."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from khichdi.errors import InputError

STANDARD_STREAM = Path("-")
LONGEST_LINE = 2**29  # characters; a JSON file may be one line
MOST_PACKING = 100  # real comments unpack to some ten times their packed size, and a run of one letter to 30,000 times
_SMALL = 2**22  # characters; so few fit in memory whatever they hold
_SAMPLE_BYTES = 2**20
_BYTE_ORDER_MARK = "\ufeff"
_CODECS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
_COMPRESSED_STARTS = (b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"BZh91AY")


class UndecodableText(InputError):
    """Some bytes are not text in the file's encoding."""


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def unpacked_name(path: Path) -> Path:
    """a.csv for a.csv.gz. Any other path stays as it is."""
    return path.with_suffix("") if path.suffix.lower() in _CODECS else path


def suffix_of(path: Path) -> str:
    """The ending that names the format: .csv for both a.CSV and a.csv.gz."""
    return unpacked_name(path).suffix.lower()


def most_at_once(path: Path) -> int:
    """How many characters of the file may be in memory as one line, or as one JSON document."""
    if unpacked_name(path) == path:
        return LONGEST_LINE
    return min(max(_SMALL, MOST_PACKING * path.stat().st_size), LONGEST_LINE)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """A file's content, unpacked if its name says so, or standard input."""
    with ExitStack() as closer:
        file = sys.stdin.buffer if path == STANDARD_STREAM else closer.enter_context(path.open("rb"))
        codec = _CODECS.get(path.suffix.lower())
        if codec:
            file = io.BufferedReader(_Unpacked(path, file, codec))
        yield file


def read_text(path: Path, encoding: str | None = None) -> str:
    with read_lines_of(path, encoding) as lines:
        return "".join(lines)


@contextmanager
def read_lines_of(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[Iterator[str]]:
    """The lines of a file, or of standard input, with their ends. Only \\n, and perhaps \\r, ends a line."""
    with open_bytes(path) as file:
        start = file.read(_SAMPLE_BYTES)
        if start.startswith(_COMPRESSED_STARTS):
            raise InputError(f"{name_of(path)} is compressed: unpack it, or give a file named .gz, .zst or .bz2")
        encoding = encoding or json.detect_encoding(start)  # UTF-8, 16 or 32, by the first four bytes
        try:
            newline = "" if _returns_end_lines(start, encoding) else "\n"
            text = io.TextIOWrapper(_from_the_start(path, start, file), encoding, errors, newline=newline)
        except LookupError:
            raise InputError(f"there is no encoding named {encoding!r}: try utf-8, utf-16 or cp1252") from None
        yield _lines(text, name_of(path), most_at_once(path))


def _from_the_start(path: Path, start: bytes, rest: BinaryIO) -> BinaryIO:
    if path == STANDARD_STREAM or not rest.seekable():
        return io.BufferedReader(_Rewound(start, rest))
    rest.seek(0)
    return rest


def _returns_end_lines(start: bytes, encoding: str) -> bool:
    """A lone \\r ends the lines of an old Mac's file. Where such are few, they were pasted in with a comment."""
    sample = start.decode(encoding, "ignore")
    lone_returns = sample.count("\r") - sample.count("\r\n")
    if 2 * lone_returns >= sample.count("\n"):
        return True
    first_line = sample.partition("\n")[0]
    return "\r" in first_line[:-1]


def _lines(text: io.TextIOWrapper, name: str, longest: int) -> Iterator[str]:
    number = 0
    read_line = text.readline
    try:
        while line := read_line(longest):
            if len(line) == longest:
                mend = "break it into lines" if longest == LONGEST_LINE else "unpack the file first"
                raise InputError(f"{name}, line {number + 1}: over {longest:,} characters long: {mend}")
            if line[0] == _BYTE_ORDER_MARK:  # files joined by `cat` have one each
                line = line[1:] or "\n"
            yield line
            number += 1
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += _whole_lines_before(error)
        encoding = text.encoding.upper().removesuffix("-SIG")
        raise UndecodableText(
            f"{name}, line {number + 1}: not {encoding} text: save it as UTF-8, or name its encoding with --encoding"
        ) from None


def _whole_lines_before(error: UnicodeDecodeError) -> int:
    """In the block that was being decoded."""
    before = error.object[: error.start].decode(error.encoding, "ignore")
    return before.count("\n") or before.count("\r")


class _Unpacked(io.RawIOBase):
    """A compressed file's content. Damage is the user's to hear of, in one line."""

    def __init__(self, path: Path, file: BinaryIO, codec: str) -> None:
        import pyarrow

        self._path = path
        self._codec = codec
        self._stream = pyarrow.CompressedInputStream(file, codec)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except OSError as error:
            if "requires too much memory" in str(error):  # pyarrow cannot raise zstd's limit of 128 MB
                raise InputError(
                    f"{self._path} was packed with a long window, which is not read: unpack it with zstd -d --long=31"
                ) from None
            raise InputError(
                f"{self._path} is cut off, damaged or not {self._codec}: copy it again, or rename it"
            ) from None


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, as a pipe cannot seek."""

    closed = False  # it is asked for each line, and the inherited property takes as long as reading one

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start = io.BytesIO(start)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]
