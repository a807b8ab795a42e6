"""How every long job resumes: finished work is kept with a fingerprint of its inputs, and counts only if that matches.

The job's options are kept too, so that a mismatch can be explained.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.runtime.workers import by_leader
from khichdi.storage.files import write_text

_VERSION = 1


def fingerprint_of(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def what_changed(before: Mapping[str, Any] | None, now: Mapping[str, Any]) -> str:
    if not before:  # older files hold no options
        return "the data or an option differs"
    names = [name for name in {**before, **now} if json.dumps(before.get(name)) != json.dumps(now.get(name))]
    changes = (f"{name} was {before.get(name, 'not set')} and is now {now.get(name, 'not set')}" for name in names)
    return "; ".join(changes) or "the data differs"


@dataclass(frozen=True)
class Progress:
    """One piece of finished work, in a JSON file."""

    path: Path
    fingerprint: str
    options: Mapping[str, Any]

    def changes(self) -> str | None:
        """Why the work that is kept here does not count. None if it counts, or if there is none."""
        kept = read_progress(self.path)
        is_ours = kept.get("fingerprint", self.fingerprint) == self.fingerprint
        return None if is_ours else what_changed(kept.get("options"), self.options)

    def load(self, name: str) -> Any:
        """What was saved under this name; or None, with a note if the options have changed since."""
        changes = self.changes()
        if changes:
            note(f"Not resuming from {self.path}, which is from another run: {changes}")
            return None
        return read_progress(self.path).get(name)

    @by_leader
    def save(self, **results: Any) -> None:
        stamp = {"version": _VERSION, "fingerprint": self.fingerprint, "options": self.options}
        write_text(self.path, json.dumps(stamp | results))

    def load_or_run(self, run: Callable[[], Any]) -> Any:
        outcomes = self.load("outcomes")
        if outcomes is None:
            outcomes = run()
            self.save(outcomes=outcomes)
        return outcomes


def read_progress(path: Path) -> dict[str, Any]:
    try:
        kept = json.loads(path.read_bytes()) if path.exists() else {}
        if kept.get("version", _VERSION) == _VERSION:
            return kept
    except (ValueError, AttributeError):
        pass
    raise InputError(f"{path} is damaged, or from a newer version of khichdi: delete it to do that work again")
