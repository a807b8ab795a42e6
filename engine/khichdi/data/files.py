"""Reading a user's bytes as text, and writing so that a kill never leaves half a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from khichdi.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "cp1252"]


def read_text(path: Path) -> str:
    # Comments are messy by nature, so no reading is ruled out for looking so.
    match = charset_normalizer.from_path(
        path, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{path} is not readable as text: save it as UTF-8")
    return str(match)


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


def check_output(path: Path, *, source: Path) -> None:
    """Refuse, before the work starts, an output file that could not or must not be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: give a file name")
    if path.exists() and path.samefile(source):
        raise InputError(f"{path} is the input file: give another name for the output")
    path.parent.mkdir(parents=True, exist_ok=True)


def check_output_folder(folder: Path) -> None:
    """Make the folder before the work starts, so that a wrong name costs no time."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a folder for the output")
    folder.mkdir(parents=True, exist_ok=True)
