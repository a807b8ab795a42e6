"""The test rows whose text is also in training, with their places on both sides."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from khichdi.data.examples import Examples
from khichdi.data.tasks import NO_LABEL, Task
from khichdi.text.mojibake import as_written


class Match(NamedTuple):
    test_row: int
    training_rows: list[int]


@dataclass(frozen=True, kw_only=True)
class Overlap:
    training: Examples
    test: Examples
    matches: Sequence[Match]

    def findings(self, *, training_files: Sequence[str], test_files: Sequence[str], most: int) -> dict[str, Any]:
        copies = {row for match in self.matches for row in match.training_rows}
        return {
            "test_rows": len(self.test.texts),
            "rows": len(self.matches),
            "training_rows": len(copies),
            "test_files": _files_of(self.test, [match.test_row for match in self.matches], test_files),
            "training_files": _files_of(self.training, sorted(copies), training_files),
            "examples": [self._describe(match) for match in self.matches[:most]],
        }

    def conflicts(self, task: Task, most: int) -> dict[str, Any]:
        """The test rows with a label that no training row of the same text has."""
        (test_task,) = (other for other in self.test.tasks if other.name == task.name)  # with more labels
        found = []
        for match in self.matches:
            learned = count_labels(self.training, task, match.training_rows)
            for label in count_labels(self.test, test_task, [match.test_row]):
                if learned and label not in learned:
                    found.append((match, {"label": label, "training_labels": learned}))
        return {"rows": len(found), "examples": [self._describe(match) | labels for match, labels in found[:most]]}

    def _describe(self, match: Match) -> dict[str, Any]:
        in_test = describe_rows(self.test, [match.test_row])
        in_training = describe_rows(self.training, match.training_rows)
        return in_test | {f"training_{key}": value for key, value in in_training.items() if key != "text"}


def describe_rows(examples: Examples, rows: Sequence[int]) -> dict[str, Any]:
    """Of rows with the same text: that text, their lines and, if there are several sources, each one's source."""
    description = {"text": as_written(examples.texts[rows[0]]), "lines": [examples.lines[row] for row in rows]}
    if examples.sources:
        description["sources"] = [examples.sources[row] for row in rows]
    return description


def count_labels(examples: Examples, task: Task, rows: list[int]) -> Counter[Any]:
    """Rows with no label are left out."""
    targets = examples.targets_of(task)[rows]
    return Counter(task.answers(targets[targets[:, 0] != NO_LABEL]))


def _files_of(examples: Examples, rows: Sequence[int], files: Sequence[str]) -> list[str]:
    """Those that hold any of the rows."""
    if examples.sources:
        return list(dict.fromkeys(examples.sources[row] for row in rows))
    return list(files) if rows else []
