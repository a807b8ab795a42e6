"""How a training run reports and resumes. Unlike its settings, none of this changes the model."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from khichdi.runtime.console import note


@dataclass(frozen=True, kw_only=True)
class Run:
    verbose: bool = False
    checkpoints: Path | None = None  # the folder in which networks save their progress
    warn: Callable[[str], None] = note
    pool: Executor | None = None  # the threads that trainers share while they run side by side

    def say(self, text: str) -> None:
        if self.verbose:
            note(text)

    def title(self, text: str) -> str | None:
        """For a progress bar, if one is wanted."""
        return text if self.verbose else None
