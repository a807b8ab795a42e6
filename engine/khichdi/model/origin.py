"""What a model remembers of its training. None of it changes a probability."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from khichdi.data.trained_rows import TrainedRows
from khichdi.settings import FLAGS, Settings
from khichdi.storage.restoring import Arrays, Stored, check_known, nested, restored, under


@dataclass(frozen=True, kw_only=True)
class Origin:
    parameters: dict[str, Any] = field(default_factory=dict)  # as `Classifier` takes them
    text_column: str = "text"
    is_keyed: bool = False  # whether `Classifier` was given labels, and so gives results, as a dict by task
    scripts: Sequence[str] = ()  # those that it learned as written
    shares: Mapping[str, Sequence[float]] = field(default_factory=dict)  # by head, of its classes
    rated_classes: Mapping[str, int] = field(default_factory=dict)  # by head, the class whose share a user set
    marks_damage: bool = True  # a model of format 1 marks for review only the texts in which it knows nothing
    rows: TrainedRows | None = None  # older folders lack it
    offered_rules: Sequence[int] = ()  # in a copy, hashes of the rules that its original had at the last change

    def stored(self) -> Stored:
        description = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "rows"}
        if not self.offered_rules:
            del description["offered_rules"]
        return description, nested("trained_rows", asdict(self.rows)) if self.rows else {}

    @classmethod
    def restore(cls, description: dict[str, Any], arrays: Arrays) -> Self:
        check_known("key", description["parameters"], [*Settings().parameters(), *FLAGS])
        hashes = under("trained_rows", arrays)
        return restored(cls, description, rows=restored(TrainedRows, hashes) if hashes else None)
