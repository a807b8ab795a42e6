"""Keeping a run's result on disk, so that a long study can resume."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from khichdi.data.files import write_text
from khichdi.workers import by_leader


def fingerprint_of(*causes: object) -> str:
    """A result counts only for the settings and the rows that made it."""
    return hashlib.sha256(repr(causes).encode()).hexdigest()


def recall(path: Path, fingerprint: str) -> Any:
    """The result that is kept here for this fingerprint, or None."""
    try:
        content = json.loads(path.read_bytes())
        return content["outcomes"] if content["fingerprint"] == fingerprint else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


@by_leader
def keep(path: Path, fingerprint: str, result: Any) -> None:
    write_text(path, json.dumps({"fingerprint": fingerprint, "outcomes": result}))


def remembered(path: Path, fingerprint: str, compute: Callable[[], Any]) -> Any:
    if (result := recall(path, fingerprint)) is None:
        keep(path, fingerprint, result := compute())
    return result
