"""A trained classifier."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import batches_of
from khichdi.data.tasks import Task, TaskHead, heads_of
from khichdi.model.calibration import Calibration, softmax
from khichdi.model.close_calls import is_close_call
from khichdi.model.decisions import Decision, Threshold
from khichdi.model.ensemble import Ensemble
from khichdi.model.evidence import Evidence
from khichdi.model.implication import Implication
from khichdi.model.origin import Origin
from khichdi.model.readout import Readout
from khichdi.model.scorer import Scorer
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.chain import find, innermost, restore_chain, without
from khichdi.model.stages.stage import Belief, Stage, logits_of
from khichdi.model.stages.windowed import Windowed
from khichdi.model.stages.word_rules import WordRules
from khichdi.neural.pretrained.int8_error import reach_of_int8
from khichdi.rules.rules import Rules
from khichdi.runtime.precision import in_float32, offering_int8
from khichdi.settings import DeviceName
from khichdi.storage.folder import write_folder
from khichdi.storage.restoring import Arrays, Stored, check_known, restored
from khichdi.text.mojibake import repaired_all
from khichdi.text.words import Batch


class Predictions(NamedTuple):
    """One head's."""

    classes: NDArray[np.int64]  # (texts,)
    probabilities: NDArray[np.float32]  # (texts, classes)


@dataclass(frozen=True, eq=False)
class Model:
    tasks: list[Task]
    chain: Stage
    origin: Origin = field(default_factory=Origin)
    thresholds: Mapping[int, Threshold] = field(default_factory=dict)  # a user's, by head
    implication: Implication | None = None

    @classmethod
    def uncalibrated(cls, scorer: Scorer, task: Task) -> Self:
        """The softmax of the scores, and the likeliest class."""
        classes = len(task.labels)
        readout = Readout(Calibration.plain(classes, slice(0, classes)), Decision.likeliest(classes))
        return cls([task], Calibrated(Ensemble([scorer]), [readout]))

    def predict(self, texts: Sequence[str]) -> list[Predictions]:
        """For each head. Mojibake is repaired first."""
        by_batch = [self._predict(repaired_all(batch)) for batch in batches_of(texts)]
        if len(by_batch) == 1:
            return by_batch[0]
        by_head = zip(*by_batch, strict=True)
        return [Predictions(*map(np.concatenate, zip(*parts, strict=True))) for parts in by_head]

    def _predict(self, batch: Batch) -> list[Predictions]:
        with offering_int8() as offer:
            beliefs = self._beliefs(batch)
        if offer.was_taken:
            beliefs = self._with_close_calls_in_float32(beliefs, batch)
        predictions = []
        for head, (logits, decision) in enumerate(beliefs):
            probabilities = softmax(logits)
            predictions.append(Predictions(self._classes(head, decision, probabilities), probabilities))
        if self.implication:
            self.implication.settle([classes for classes, _ in predictions], with_threshold=self.thresholds)
        return predictions

    def _beliefs(self, batch: Batch) -> list[Belief]:
        beliefs = self.chain.beliefs(batch)
        return self.implication.agreeing_beliefs(beliefs) if self.implication else beliefs

    def _classes(self, head: int, decision: Decision, probabilities: NDArray) -> NDArray[np.int64]:
        threshold = self.thresholds.get(head)
        return threshold.apply(probabilities, decision) if threshold else decision(probabilities)

    def _with_close_calls_in_float32(self, beliefs: list[Belief], batch: Batch) -> list[Belief]:
        is_close = np.zeros(len(batch), np.bool_)
        for head, (logits, decision) in enumerate(beliefs):
            reach = self._reach_of_int8[head]
            is_close |= is_close_call(logits, partial(self._classes, head, decision), reach=reach)
            if head in self.thresholds:
                is_close |= is_close_call(logits, self.thresholds[head].edges_passed, reach=reach)
        rows = np.flatnonzero(is_close)
        if not len(rows):
            return beliefs
        with in_float32():
            exact = self._beliefs(batch.some(rows))
        return [belief.with_rows(rows, again) for belief, again in zip(beliefs, exact, strict=True)]

    @cached_property
    def _reach_of_int8(self) -> list[float]:
        return reach_of_int8(partial(logits_of, innermost(self.chain)))

    @cached_property
    def heads(self) -> list[TaskHead]:
        return heads_of(self.tasks)

    @property
    def ensemble(self) -> Ensemble:
        return innermost(self.chain).ensemble

    @property
    def rules(self) -> Rules:
        stage = find(self.chain, WordRules)
        return stage.rules if stage else Rules()

    @property
    def anywhere(self) -> Sequence[Sequence[int]]:
        """For each head, the classes that hold if any part of a text holds them."""
        stage = find(self.chain, Windowed)
        return stage.anywhere if stage else [()] * len(self.heads)

    @cached_property
    def evidence(self) -> Evidence:
        """It remembers known words, which spares most of a server's requests a second reading."""
        return Evidence(self.ensemble.quickest)

    def lineage(self) -> list["Model"]:
        """Itself, the model that its training started from, and so on."""
        source = self.ensemble.source
        return [self, *source.lineage()] if source else [self]

    def trained_share(self, texts: Sequence[str]) -> float:
        """The share of these that it, or a model that it started from, is known to have been trained on."""
        return max((model.origin.rows.share_of(texts) for model in self.lineage() if model.origin.rows), default=0.0)

    def may_have_seen(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """For each text, whether it, or a model that it started from, may have been trained on it."""
        is_seen = np.zeros(len(texts), np.bool_)
        for ancestor in self.lineage():
            if ancestor.origin.rows:
                is_seen |= ancestor.origin.rows.may_hold(texts)
        return is_seen

    def with_rules(self, rules: Rules) -> Self:
        """In place of those that it has."""
        chain = without(self.chain, WordRules)
        return replace(self, chain=WordRules(chain, rules, self.heads) if rules else chain)

    def with_threshold(self, head: int, threshold: Threshold) -> Self:
        return replace(self, thresholds={**self.thresholds, head: threshold})

    def without_thresholds(self, heads: Container[int]) -> Self:
        return replace(self, thresholds={head: kept for head, kept in self.thresholds.items() if head not in heads})

    def to(self, device: DeviceName) -> Self:
        self.ensemble.to(device)
        return self

    def save(self, folder: Path, *, keep_report: bool = False) -> None:
        write_folder(folder, *self.stored(), keep_report=keep_report)

    def stored(self) -> Stored:
        chain, chain_arrays = self.chain.stored()
        origin, origin_arrays = self.origin.stored()
        description = {
            "kind": "classifier",
            "tasks": list(map(asdict, self.tasks)),
            "thresholds": {self.heads[head].name: asdict(self.thresholds[head]) for head in sorted(self.thresholds)},
            "origin": origin,
        }
        if self.implication:
            description["implication"] = asdict(self.implication)
        return description | chain, chain_arrays | origin_arrays

    @classmethod
    def restore(cls, arrays: Arrays, *, kind: str, tasks: list, thresholds: dict, origin: dict, **chain: Any) -> Self:
        check_known("kind", [kind], ["classifier"])
        restored_tasks = [restored(Task, task) for task in tasks]
        heads = heads_of(restored_tasks)
        if not heads:
            raise ValueError("there is no task")
        names = [head.name for head in heads]
        by_head = {names.index(name): restored(Threshold, threshold) for name, threshold in thresholds.items()}
        implication = restored(Implication.restore, chain.pop("implication"), heads) if "implication" in chain else None
        stages = restore_chain(chain, arrays, heads)
        return cls(restored_tasks, stages, Origin.restore(origin, arrays), by_head, implication)
