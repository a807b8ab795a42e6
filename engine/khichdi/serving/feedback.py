"""Moderators' decisions, kept as JSON Lines for `train`."""

import os
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from fastapi import HTTPException

from khichdi.errors import InputError
from khichdi.serving.replies import as_json
from khichdi.serving.schemas import Json


class Feedback:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".jsonl":
            raise InputError(f"--feedback writes JSON Lines: give a name such as {path.stem or 'feedback'}.jsonl")
        self._path = path
        self._lock = Lock()
        try:
            self._open().close()
        except OSError as error:
            raise InputError(f"cannot write to {path}: {error.strerror}: see --feedback") from None

    def append(self, row: Json) -> None:
        try:
            with self._lock, self._open() as file:
                missing_line_end = b"\n" if _ends_mid_line(file) else b""
                file.write(missing_line_end + as_json(row) + b"\n")
        except OSError as error:
            raise HTTPException(503, f"the feedback file cannot be written: {error.strerror}") from None

    def _open(self) -> BinaryIO:
        """Anew for each row, so that the file may be moved away. A new one is private, as it holds comments."""
        return open(self._path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600))


def _ends_mid_line(file: BinaryIO) -> bool:
    """As an editor or a full disk may leave it."""
    if file.tell() == 0:
        return False
    file.seek(-1, os.SEEK_END)
    return file.read(1) != b"\n"
