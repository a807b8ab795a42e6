"""Writing so that a kill never leaves half a file, and checking a place before work is spent on it."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from khichdi.errors import InputError
from khichdi.packages import require
from khichdi.ready import check_not_ready

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@contextmanager
def naming(name: object) -> Iterator[None]:
    """When there is no room for a write, the system's error names no file. Within the block it names this one."""
    try:
        yield
    except OSError as error:
        if error.filename or error.errno not in _NO_ROOM:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(name)) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the place of `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")  # threads, and containers, share a process id
    try:
        with naming(path):
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename != str(draft):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):  # it is gone, or was never made
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def check_output(path: Path, *, source: Path, model: Path | None = None) -> None:
    """Refuse, before the work starts, an output file that could not or must not be written."""
    check_not_ready(path)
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
    require("matplotlib")


def check_output_folder(folder: Path) -> None:
    """Make the folder before the work starts, so that a wrong name costs no time."""
    check_not_ready(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a folder for the output")
    folder.mkdir(parents=True, exist_ok=True)
