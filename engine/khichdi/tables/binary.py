"""What workbooks and Parquet files share: they are read from their end, by a library that fails in many ways."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO

from khichdi.errors import InputError
from khichdi.storage.files import naming
from khichdi.tables.files import open_bytes, unpacked_name

LARGEST_UNPACKED = 2**31  # bytes


def seekable(path: Path, closer: ExitStack) -> IO[bytes]:
    """A compressed file is first unpacked into a temporary one."""
    file = closer.enter_context(open_bytes(path))
    if unpacked_name(path) == path:
        return file
    copy = closer.enter_context(TemporaryFile())  # noqa: SIM115 (`closer` closes it)
    with naming(f"the unpacked copy of {path} in {gettempdir()}"), open(copy.fileno(), "wb", closefd=False) as writer:
        while block := file.read(2**20):
            writer.write(block)
            if writer.tell() > LARGEST_UNPACKED:
                raise InputError(f"{path} unpacks to over {LARGEST_UNPACKED >> 30} GB: unpack it first")
    copy.seek(0)
    return copy


@contextmanager
def readable(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged file fails in the zip, XML and Arrow layers, each in its own way
        raise InputError(f"{path} is damaged or is not {kind}: save it again, or see --format") from error
