"""Writing so that a kill never leaves half a file, and checking a place before work is spent on it."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

from khichdi.errors import InputError
from khichdi.ready import check_not_ready
from khichdi.storage.drafts import draft_beside

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2
_PRIVATE = 0o600


@contextmanager
def naming(name: object) -> Iterator[None]:
    """When there is no room for a write, the system's error names no file. Within the block it names this one."""
    try:
        yield
    except OSError as error:
        if error.filename or error.errno not in _NO_ROOM:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(name)) from None


def is_special(path: Path) -> bool:
    """Whether this is a pipe, a device or a standard stream. Those are written to, and never replaced."""
    if not path.exists() or path.is_dir():
        return False
    return not path.is_file() or _redirected_stream(path) is not None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write an output to. A file, or the file behind a link, is replaced once the block has ended well."""
    with naming(path):
        descriptor = _redirected_stream(path)
        if descriptor:
            with _sent_to(descriptor) as draft:
                yield draft
        elif is_special(path):
            yield path
        else:
            target = path.resolve() if path.is_symlink() else path
            with replacing_entry(target, access_like=target) as draft:
                yield draft


@contextmanager
def replacing_entry(path: Path, *, access_like: Path) -> Iterator[Path]:
    """Like `replacing`, but a link is itself replaced. The new file has the mode and owner of `access_like`, if any."""
    path.parent.mkdir(parents=True, exist_ok=True)
    access = access_like.stat() if access_like.exists() else None
    with draft_beside(path) as draft, naming(path):
        try:
            if access:
                draft.touch(_PRIVATE)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if access:
                copy_access(access, draft)
            draft.replace(path)
        except OSError as error:
            if error.filename != str(draft):
                raise
            raise OSError(error.errno, error.strerror, str(path)) from None


def copy_access(old: os.stat_result, new: Path) -> None:
    """As far as the system allows: only root gives a file away, and some drives have no modes."""
    with suppress(OSError, AttributeError):  # Windows has no chown
        os.chown(new, -1, old.st_gid)
        os.chown(new, old.st_uid, -1)
    with suppress(OSError):
        new.chmod(stat.S_IMODE(old.st_mode))


def _redirected_stream(path: Path) -> int | None:
    """The descriptor behind a link such as /dev/stdout, if the shell has pointed that at a plain file."""
    if path.is_file() and (path.is_symlink() or path.parent == Path("/dev")):
        for descriptor in (_STANDARD_OUTPUT, _STANDARD_ERROR):
            with suppress(OSError):  # it is closed
                if os.path.samestat(path.stat(), os.fstat(descriptor)):
                    return descriptor
    return None


@contextmanager
def _sent_to(descriptor: int) -> Iterator[Path]:
    """To open the stream's file again would empty it, even if the shell was told to append."""
    with draft_beside(Path(gettempdir()) / "khichdi") as draft:
        draft.touch(_PRIVATE)
        yield draft
        with draft.open("rb") as content, open(descriptor, "wb", closefd=False) as stream:
            shutil.copyfileobj(content, stream)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def check_output_folder(folder: Path) -> None:
    """Make the folder before the work starts, so that a wrong name costs no time."""
    check_not_ready(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a folder for the output")
    folder.mkdir(parents=True, exist_ok=True)
