"""Lines that cannot be read as a row. One stops the reading, unless the caller has asked to skip them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Self

from khichdi.errors import InputError
from khichdi.storage.files import copy_access, is_special, naming
from khichdi.tables import formulas

_OPENS_JSON = re.compile(r'\s*[{\[]\s*["{]')


class BrokenLine(InputError):
    def __init__(self, message: str, source: str = "") -> None:
        super().__init__(message)
        self.source = source  # the line as it was written


OnBroken = Callable[[BrokenLine], None]


def stop(error: BrokenLine) -> None:
    raise error from None


class SideFile:
    """Collects the skipped lines. The file is made at the first one, and is written as they come, like a log.

    If the block ends well with none, an earlier run's file is removed.
    """

    def __init__(self, path: Path, *, raw_cells: bool = False) -> None:
        self.path = path
        self.count = 0
        self.first_cause = ""
        self._raw_cells = raw_cells
        self._file: BinaryIO | None = None

    def add(self, error: BrokenLine) -> None:
        if not self._file:
            self._file = self._open()
            self.first_cause = str(error)
        line = error.source if error.source.endswith(("\n", "\r")) else f"{error.source}\n"
        is_json = _OPENS_JSON.match(line) and self.path.suffix.lower() not in (".csv", ".tsv")
        if not self._raw_cells and not is_json and formulas.is_saved(self._file):
            line = formulas.marked_line(line)
        with naming(self.path):
            self._file.write(line.encode(errors="surrogateescape"))
            self._file.flush()
        self.count += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if self._file:
            with naming(self.path):
                self._file.close()
        elif not error_type and not is_special(self.path):
            self.path.resolve().unlink(missing_ok=True)

    def _open(self) -> BinaryIO:
        if is_special(self.path) or not self.path.exists():
            return self.path.open("ab")
        target = self.path.resolve()
        access = target.stat()
        target.unlink()  # an earlier side file may be piped into this run, so it is not truncated
        file = target.open("wb")
        copy_access(access, target)
        return file
