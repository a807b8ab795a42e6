"""Reading a user's bytes as text, and writing so that a kill never leaves half a file."""

import io
import json
import os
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the place of `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def check_output(path: Path, *, source: Path, model: Path | None = None) -> None:
    """Refuse, before the work starts, an output file that could not or must not be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: give a file name")
    if path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the input file: give another name for the output")
    if model and path.resolve() == (model / "model.json").resolve():
        raise InputError(f"{path} is part of the model: give another name for the output")
    path.parent.mkdir(parents=True, exist_ok=True)


def check_report(path: Path, *sources: Path | None) -> None:
    for source in filter(None, sources):
        check_output(path, source=source)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a report is a web page: give {path} a name that ends in .html")


def check_output_folder(folder: Path) -> None:
    """Make the folder before the work starts, so that a wrong name costs no time."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a folder for the output")
    folder.mkdir(parents=True, exist_ok=True)
