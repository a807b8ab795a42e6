"""Reading a user's bytes as text, and writing so that a kill never leaves half a file."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from khichdi.errors import InputError

STANDARD_STREAM = Path("-")
LONGEST_LINE = 2**29  # characters; a JSON file may be one line
_SAMPLE_BYTES = 2**20


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def read_text(path: Path, encoding: str | None = None) -> str:
    with read_lines_of(path, encoding) as lines:
        return "".join(lines)


@contextmanager
def read_lines_of(path: Path, encoding: str | None = None) -> Iterator[Iterator[str]]:
    """The lines of a file, or of standard input, with their ends. Only \\n and \\r end a line."""
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
        try:
            text = io.TextIOWrapper(
                io.BufferedReader(_Rewound(start, file)), encoding or _encoding_of(start), newline=""
            )
        except LookupError:
            raise InputError(f"there is no encoding named {encoding!r}: try utf-8, utf-16 or cp1252") from None
        yield _lines(text, name_of(path))


def _encoding_of(start: bytes) -> str:
    # Not a statistical guess: comments are messy enough for one to take valid UTF-8 for something tidier.
    encoding = json.detect_encoding(start)
    is_from_excel = encoding == "utf-8" and not start.isascii() and start.decode(errors="ignore").isascii()
    return "cp1252" if is_from_excel else encoding


def _lines(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    number = 0
    try:
        while line := text.readline(LONGEST_LINE):
            if len(line) == LONGEST_LINE:
                raise InputError(f"{name}, line {number + 1}: over {LONGEST_LINE:,} characters long")
            yield line if number else line.removeprefix("\ufeff") or "\n"
            number += 1
    except UnicodeError as error:
        number += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        raise InputError(
            f"{name}, line {number + 1}: not {text.encoding} text: save it as UTF-8, or see --encoding"
        ) from None


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, as a pipe cannot seek."""

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or io.BytesIO(self._rest.read(len(buffer))).readinto(buffer)
