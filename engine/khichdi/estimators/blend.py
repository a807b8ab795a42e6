"""A trained classifier: members that score texts, and for each task a calibration and a decision."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import in_batches
from khichdi.data.examples import Task
from khichdi.estimators.calibration import Calibration
from khichdi.estimators.decisions import Decision, Threshold
from khichdi.estimators.folder import write_folder
from khichdi.ngrams.model import NgramModel
from khichdi.options import DeviceName
from khichdi.text.scanner import Kind
from khichdi.text.tokens import tokenize_all


class Member(Protocol):
    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, classes of all tasks)"""

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        """For each token, whether training taught it the token or most of its parts."""

    def to(self, device: DeviceName) -> None:
        """Move its networks, if it has any."""

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        """A description for JSON, which names its `kind`, and the arrays."""


class Answers(NamedTuple):
    """One task's."""

    classes: NDArray[np.int64]  # (texts,)
    probabilities: NDArray[np.float32]  # (texts, classes)


@dataclass(frozen=True)
class Output:
    task: Task
    calibration: Calibration
    decision: Decision
    threshold: Threshold | None = None

    def answer(self, scores: NDArray) -> Answers:
        probabilities = self.calibration.probabilities(scores)
        rule = partial(self.threshold.apply, decision=self.decision) if self.threshold else self.decision
        return Answers(rule(probabilities), probabilities)


@dataclass(eq=False)
class Blend:
    KIND: ClassVar[str] = "classifier"

    members: list[Member]
    outputs: list[Output]
    text_column: str = "text"
    training: dict[str, Any] = field(default_factory=dict)  # how it was trained, as `Classifier`'s parameters
    is_keyed: bool = False  # whether `Classifier` answers with a dict by task

    @classmethod
    def plain(cls, member: Member, task: Task) -> Self:
        """It answers the likeliest class by the softmax of one member's scores."""
        classes = len(task.labels)
        decision = Decision(np.ones(classes, np.float32), np.zeros(classes, np.float32))
        return cls([member], [Output(task, Calibration.plain(classes, slice(0, classes)), decision)])

    @property
    def tasks(self) -> list[Task]:
        return [output.task for output in self.outputs]

    @property
    def tagger(self) -> Any:
        """The one whose tags its networks read, or None."""
        return getattr(self.members[-1], "tagger", None)

    @property
    def source(self) -> "Blend | None":
        """The model that it was adapted from."""
        bridged = getattr(self.members[-1], "source", None)
        return bridged.model if bridged else None

    @property
    def words(self) -> list[str]:
        """Those that it knows, the most frequent first. The linear model and a checkpoint keep no list."""
        return getattr(self.members[-1], "words", [])

    def answer(self, texts: Sequence[str]) -> list[Answers]:
        scores = score_with(self.members, texts)
        return [output.answer(scores) for output in self.outputs]

    def logits(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """For each task, (texts, classes)."""
        scores = score_with(self.members, texts)
        return [output.calibration.logits(scores) for output in self.outputs]

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        return self.members[0].knows(words)

    def reviews(self, texts: Sequence[str], answers: Sequence[Answers]) -> list[list[str | None]]:
        """By task and text, why a person should look: "unknown", "doubtful" or None."""
        sentences = list(tokenize_all(texts, (Kind.WORD, Kind.EMOJI)))
        distinct = list(set(chain.from_iterable(sentences)))
        known = set(compress(distinct, self.knows(distinct)))
        marks = np.full((len(self.outputs), len(texts)), None)
        for own, output, (_, probabilities) in zip(marks, self.outputs, answers, strict=True):
            if output.threshold:
                own[output.threshold.is_doubtful(probabilities)] = "doubtful"
        marks[:, np.array(list(map(known.isdisjoint, sentences)), bool)] = "unknown"
        return marks.tolist()

    def without_thresholds(self, tasks: Container[int]) -> Self:
        outputs = [replace(each, threshold=None) if at in tasks else each for at, each in enumerate(self.outputs)]
        return replace(self, outputs=outputs)

    def to(self, device: DeviceName) -> Self:
        for member in self.members:
            member.to(device)
        return self

    def save(self, folder: Path, *, keep_report: bool = False) -> None:
        write_folder(folder, *self.stored(), keep_report=keep_report)

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        descriptions, parts = [], {}
        for at, member in enumerate(self.members):
            description, parts[f"member{at}"] = member.stored()
            descriptions.append(description)
        for at, output in enumerate(self.outputs):
            parts[f"calibration{at}"], parts[f"decision{at}"] = asdict(output.calibration), asdict(output.decision)
        description = {
            "kind": self.KIND,
            "text_column": self.text_column,
            "tasks": list(map(asdict, self.tasks)),
            "thresholds": {each.task.name: asdict(each.threshold) for each in self.outputs if each.threshold},
            "is_keyed": self.is_keyed,
            "training": self.training,
            "members": descriptions,
        }
        return description, {f"{part}/{name}": parts[part][name] for part in parts for name in parts[part]}

    @classmethod
    def restore(cls, description: dict[str, Any], weights: dict[str, NDArray]) -> Self:
        part = partial(arrays_under, weights)
        members = [_restore_member(each, part(f"member{at}")) for at, each in enumerate(description["members"])]
        thresholds = {name: Threshold(**each) for name, each in description.get("thresholds", {}).items()}
        outputs = [
            Output(
                Task(**task),
                Calibration(**part(f"calibration{at}")),
                Decision(**part(f"decision{at}")),
                thresholds.get(task["name"]),
            )
            for at, task in enumerate(description["tasks"])
        ]
        columns = len(members) * sum(len(output.task.labels) for output in outputs)
        if not outputs or any(each.calibration.weights.shape != (columns, len(each.task.labels)) for each in outputs):
            raise ValueError("the tasks do not fit their calibrations")
        return cls(members, outputs, description["text_column"], description["training"], description["is_keyed"])


def arrays_under(arrays: dict[str, NDArray], name: str) -> dict[str, NDArray]:
    return {key.removeprefix(f"{name}/"): array for key, array in arrays.items() if key.startswith(f"{name}/")}


def score_with(members: Sequence[Member], texts: Sequence[str]) -> NDArray[np.float32]:
    """(texts, members, classes of all tasks)"""
    batches = list(in_batches(texts, len)) or [[]]
    return np.concatenate([np.stack([member.scores(batch) for member in members], axis=1) for batch in batches])


def _restore_member(description: dict[str, Any], arrays: dict[str, NDArray]) -> Member:
    if description["kind"] == NgramModel.KIND:
        return NgramModel.restore(description, arrays)
    if description["kind"] == "adapted":
        from khichdi.estimators.adapted import Adapted

        return Adapted.restore(description, arrays)
    if description["kind"] == "word-model":
        from khichdi.estimators.word_model import WordModel

        return WordModel.restore(description, arrays)
    from khichdi.estimators.networks import NetworkBag  # here, as a linear model needs no torch

    return NetworkBag.restore(description, arrays)
