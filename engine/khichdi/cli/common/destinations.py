"""Refusing, before the work starts, an output file that would destroy an input, another output or a model."""

import os
import stat
import sys
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from khichdi.errors import InputError
from khichdi.ready import check_not_ready
from khichdi.storage.files import is_special
from khichdi.tables.files import STANDARD_STREAM


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """`inputs` are as a command got them: files, TOML files of sources, model folders. "-" is a standard stream."""
    input_files = {_identity(path, sys.stdin) for given in inputs if given for path in _files_behind(given)}
    earlier_outputs = set()
    for path in outputs:
        if path != STANDARD_STREAM:
            _check_place(path)
        identity = _identity(path, sys.stdout)
        if identity is None:
            continue
        name = "standard output" if path == STANDARD_STREAM else path
        if identity in input_files:
            raise InputError(f"{name} is the input file: give another name for the output")
        if identity in earlier_outputs:
            raise InputError(f"two outputs would both be written to {name}: give one of them another name")
        earlier_outputs.add(identity)


def check_report(path: Path, *inputs: Path | None) -> None:
    check_outputs([path], inputs)
    if path.suffix.lower() not in (".html", ".htm") and not is_special(path):
        raise InputError(f"a report is a web page: give {path} a name that ends in .html")


def _check_place(path: Path) -> None:
    from khichdi.storage.folder import check_not_in_a_model

    check_not_ready(path)
    check_not_in_a_model(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder: give a file name")
    path.parent.mkdir(parents=True, exist_ok=True)


def _files_behind(given: Path) -> Iterator[Path]:
    from khichdi.data.sources import files_listed_in
    from khichdi.storage.folder import is_model_folder

    if given.is_dir() and not is_model_folder(given):  # a Hugging Face model
        yield from given.iterdir()
    elif given.suffix.lower() == ".toml" and given.is_file():
        yield from files_listed_in(given)
    if given.exists() or given == STANDARD_STREAM:
        yield given


def _identity(path: Path, stream: TextIO) -> Hashable | None:
    """Equal for all the names and links of a file. None for a pipe or a device, which has nothing to lose."""
    try:
        status = os.fstat(stream.fileno()) if path == STANDARD_STREAM else path.stat()
    except FileNotFoundError:
        return path.resolve()
    except (OSError, AttributeError):  # the stream is closed, or is no file at all
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
