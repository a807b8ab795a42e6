"""A trained classifier: an ensemble that scores texts, each task's calibration and decision, and a user's rules."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import batches_of
from khichdi.data.tasks import Group, LabelTask, Task, groups_of
from khichdi.data.trained_rows import TrainedRows
from khichdi.model.calibration import Calibration, softmax
from khichdi.model.cascade import Cascade
from khichdi.model.decisions import Decision, Threshold
from khichdi.model.ensemble import Ensemble
from khichdi.model.evidence import Evidence, knows_nothing
from khichdi.model.rules.rules import Rules
from khichdi.model.scorers import restore_scorer
from khichdi.model.windows import Windows
from khichdi.settings import NETWORK_OPTIONS, RARE_OPTIONS, DeviceName, Settings
from khichdi.storage.folder import write_folder
from khichdi.storage.restoring import Arrays, Stored, check_known, nested, restored, under
from khichdi.text.mojibake import repaired_all
from khichdi.text.scripts import is_outside
from khichdi.text.words import Batch

_SCANS_A_PREDICTION = 4  # about what each costs, for a linear model


class Predictions(NamedTuple):
    """One task's."""

    classes: NDArray[np.int64]  # (texts,)
    probabilities: NDArray[np.float32]  # (texts, classes)


@dataclass(frozen=True)
class Output:
    """From the ensemble's scores to one task's predictions."""

    task: Task
    calibration: Calibration
    decision: Decision
    threshold: Threshold | None = None
    anywhere: Sequence[int] = ()  # the classes that hold if any part of the text holds them

    def predict(self, scores: NDArray) -> Predictions:
        """From the scores of whole texts alone."""
        return self.decide(self.calibration.logits(scores))

    def decide(self, logits: NDArray) -> Predictions:
        probabilities = softmax(logits)
        rule = partial(self.threshold.apply, decision=self.decision) if self.threshold else self.decision
        return Predictions(rule(probabilities), probabilities)


@dataclass(eq=False)
class Model:
    ensemble: Ensemble
    outputs: list[Output]
    text_column: str = "text"
    training: dict[str, Any] = field(default_factory=dict)  # how it was trained, as `Classifier`'s parameters
    is_keyed: bool = False  # whether `Classifier` gives its results as a dict by task
    marks_damage: bool = True  # a model of format 1 marks only the texts in which it knows nothing
    # In a script that training lacked, nearly all that the ensemble relies on is missing, and its calibration is wrong.
    by_sound: "Model | None" = None  # of sound keys alone, for the texts in any script but `scripts`
    scripts: Sequence[str] = ()
    shares: Mapping[str, Sequence[float]] = field(default_factory=dict)  # by task, of its classes in training
    usual_windows: int | None = None  # for a model whose score of a whole text drifts upward in texts with more
    trained_rows: TrainedRows | None = None  # older folders lack it
    rules: Rules = field(default_factory=Rules)  # they hold for `predict` and `reviews`, and not for the logits

    @classmethod
    def uncalibrated(cls, ensemble: Ensemble, task: Task) -> Self:
        """For one scorer and one task: the softmax of the scores, and the likeliest class."""
        classes = len(task.labels)
        return cls(ensemble, [Output(task, Calibration.plain(classes, slice(0, classes)), Decision.likeliest(classes))])

    @property
    def tasks(self) -> list[Task]:
        return [output.task for output in self.outputs]

    @property
    def groups(self) -> list[Group]:
        """The tasks as a user sees them."""
        return groups_of(self.tasks)

    @property
    def text_rules(self) -> int:
        return self.ensemble.quickest.text_rules

    @property
    def tagger(self) -> Any:
        """The one whose tags its networks read, or None."""
        return self.ensemble["networks"].tagger if "networks" in self.ensemble else None

    @property
    def source(self) -> "Model | None":
        """The model that its training started from."""
        bridge = self.ensemble["transfer"].source if "transfer" in self.ensemble else None
        return bridge.model if bridge else None

    @property
    def words(self) -> list[str]:
        """Its vocabulary, the most frequent first. The linear model and a pretrained backbone keep none."""
        return max((getattr(scorer, "words", []) for scorer in self.ensemble.values()), key=len)

    def predict(self, texts: Sequence[str]) -> list[Predictions]:
        """A flagged text has its class with probability 1, whatever the threshold. Mojibake is repaired first."""
        batches = map(repaired_all, batches_of(texts))
        by_batch = list(map(self._ruled if self.rules else self._predict, batches))
        if len(by_batch) == 1:
            return by_batch[0]
        return [Predictions(*map(np.concatenate, zip(*own, strict=True))) for own in zip(*by_batch, strict=True)]

    def logits(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """For each task, (texts, classes)."""
        return self._logits(texts, self.rows_by_sound(texts))

    def whole_logits(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """The same, with no look at any text's windows."""
        return self._whole_logits(texts, self.rows_by_sound(texts))

    def rows_by_sound(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """The texts that `by_sound` scores."""
        if not self.by_sound:
            return np.empty(0, np.int64)
        return np.concatenate([is_outside(batch, self.scripts) for batch in batches_of(texts)]).nonzero()[0]

    def reviews(self, texts: Sequence[str], predictions: Sequence[Predictions]) -> list[list[str | None]]:
        """By task and text, why a person should look: "unknown", "doubtful" or None. A flagged text needs no look."""
        texts = repaired_all(texts)
        reading = self.rules.read(texts) if self.rules else None
        texts = reading.texts if reading else texts
        unknown = (
            list(self._evidence.gaps(texts)) if self.marks_damage else knows_nothing(self.ensemble.quickest, texts)
        )
        marks = np.full((len(self.outputs), len(texts)), None)
        for own, output, (_, probabilities) in zip(marks, self.outputs, predictions, strict=True):
            if output.threshold:
                own[output.threshold.is_doubtful(probabilities)] = "doubtful"
        marks[:, unknown] = "unknown"
        if reading:
            marks[self.rules.tasks[reading.flagged.phrases], reading.flagged.rows] = None
        return marks.tolist()

    def trained_share(self, texts: Sequence[str]) -> float:
        """The share of these that it, or the model that it started from, is known to have been trained on."""
        own = self.trained_rows.share_of(texts) if self.trained_rows else 0.0
        return max(own, self.source.trained_share(texts)) if self.source else own

    def without_thresholds(self, tasks: Container[int]) -> Self:
        outputs = [replace(each, threshold=None) if at in tasks else each for at, each in enumerate(self.outputs)]
        return replace(self, outputs=outputs)

    def to(self, device: DeviceName) -> Self:
        for scorer in self.ensemble.values():
            scorer.to(device)
        return self

    def save(self, folder: Path, *, keep_report: bool = False) -> None:
        write_folder(folder, *self.stored(), keep_report=keep_report)

    def stored(self) -> Stored:
        scorers, arrays = {}, Arrays()
        for kind, scorer in self.ensemble.items():
            scorers[kind], own = scorer.stored()
            arrays |= nested(kind, own)
        for at, output in enumerate(self.outputs):
            by_kind = dict(zip(scorers, np.split(output.calibration.weights, len(scorers)), strict=True))
            arrays |= nested(f"calibration{at}", by_kind | {"bias": output.calibration.bias})
            arrays |= nested(f"decision{at}", asdict(output.decision))
        description = {
            "kind": "classifier",
            "text_column": self.text_column,
            "tasks": list(map(asdict, self.tasks)),
            "thresholds": {each.task.name: asdict(each.threshold) for each in self.outputs if each.threshold},
            "anywhere": {each.task.name: list(each.anywhere) for each in self.outputs if each.anywhere},
            "is_keyed": self.is_keyed,
            "marks_damage": self.marks_damage,
            "training": self.training,
            "scorers": scorers,
        }
        if self.ensemble.cascade:
            description["cascade"], own = self.ensemble.cascade.stored()
            arrays |= nested("cascade", own)
        if self.trained_rows:
            arrays |= nested("trained_rows", asdict(self.trained_rows))
        if self.rules:
            description["rules"] = [rule.stored(self.tasks) for rule in self.rules]
        if self.by_sound:
            description["by_sound"], own = self.by_sound.stored()
            arrays |= nested("by_sound", own)
        description |= {name: own for name in ("scripts", "shares", "usual_windows") if (own := getattr(self, name))}
        return description, arrays

    @classmethod
    def restore(cls, arrays: Arrays, *, kind: str, scorers: dict, tasks: list, thresholds: dict, **more: Any) -> Self:
        check_known("kind", [kind], ["classifier"])
        cascade = more.pop("cascade", None)
        ensemble = Ensemble(
            {name: restore_scorer(name, each, under(name, arrays)) for name, each in scorers.items()},
            cascade and restored(Cascade.restore, cascade, under("cascade", arrays), len(tasks)),
        )
        check_known("key", more["training"], [*Settings().parameters(), *NETWORK_OPTIONS, *RARE_OPTIONS])
        check_known("key", anywhere := more.pop("anywhere", {}), [task["name"] for task in tasks])
        outputs, columns = [], len(ensemble) * sum(len(task["labels"]) for task in tasks)
        for at, task in enumerate(restored(LabelTask if "part_of" in each else Task, each) for each in tasks):
            own, threshold = under(f"calibration{at}", arrays), thresholds.get(task.name)
            weights = np.vstack([own[name] for name in ensemble])
            if weights.shape != (columns, len(task.labels)):
                raise ValueError("the tasks do not fit their calibrations")
            decision = restored(Decision, under(f"decision{at}", arrays))
            if not set(classes := anywhere.get(task.name, ())) < set(range(len(task.labels))):
                raise ValueError("the classes that hold anywhere do not fit their task")
            threshold = threshold and restored(Threshold, threshold)
            outputs.append(Output(task, Calibration(weights, own["bias"]), decision, threshold, classes))
        if not outputs:
            raise ValueError("there is no task")
        if "rules" in more:
            more["rules"] = Rules.restore([output.task for output in outputs], more["rules"])
        if "by_sound" in more:
            more["by_sound"] = restored(cls.restore, more["by_sound"], under("by_sound", arrays))
        if own := under("trained_rows", arrays):
            more["trained_rows"] = restored(TrainedRows, own)
        return restored(cls, more, ensemble, outputs)

    @cached_property
    def _evidence(self) -> Evidence:
        """It remembers known words, which spares most of a server's requests a second reading."""
        return Evidence(self.ensemble.quickest)

    def _ruled(self, texts: Batch) -> list[Predictions]:
        reading = self.rules.read(texts)
        is_settled, cut = reading.settled(len(self.outputs)), np.fromiter(reading.shifts, np.int64)
        if len(cut) * _SCANS_A_PREDICTION < len(texts):  # the others have been scanned already
            predictions = self._predict(texts.skipping(np.append(is_settled.nonzero(), cut)))
            again = self._predict(reading.cut.skipping(is_settled[cut])) if len(cut) else []
            for whole, own in zip(predictions, again, strict=False):
                whole.classes[cut], whole.probabilities[cut] = own
        else:
            predictions = self._predict(Batch(reading.texts).skipping(is_settled))
        for at, (classes, probabilities) in enumerate(predictions if len(reading.flagged.rows) else []):
            rows, labels = reading.forced(at, probabilities)
            classes[rows], probabilities[rows] = labels, 0
            probabilities[rows, labels] = 1
        return predictions

    def _predict(self, texts: Batch) -> list[Predictions]:
        heard = self.rows_by_sound(texts)
        heard = heard if texts.is_needed is None else heard[texts.is_needed[heard]]
        logits = self._logits(texts, heard)
        predictions = [output.decide(own) for output, own in zip(self.outputs, logits, strict=True)]
        for at, theirs in enumerate(self.by_sound.outputs if self.by_sound and len(heard) else []):
            output = replace(self.outputs[at], decision=theirs.decision)
            predictions[at].classes[heard] = output.decide(logits[at][heard]).classes
        return predictions

    def _logits(self, texts: Sequence[str], heard: NDArray[np.int64]) -> list[NDArray[np.float32]]:
        if not (len(texts) and any(output.anywhere for output in self.outputs)):
            return self._whole_logits(texts, heard)
        batches = map(self._windowed_logits, batches_of(texts))
        return list(map(np.concatenate, zip(*batches, strict=True)))

    def _whole_logits(self, texts: Sequence[str], heard: NDArray[np.int64]) -> list[NDArray[np.float32]]:
        scores = self.ensemble.scores(texts)
        logits = [output.calibration.logits(scores) for output in self.outputs]
        if self.by_sound and len(heard):
            for own, theirs in zip(logits, self.by_sound.logits([texts[at] for at in heard.tolist()]), strict=True):
                own[heard] = theirs
        return logits

    def _windowed_logits(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        windows = Windows.of(texts, self.text_rules, self.usual_windows)
        by_output = zip(self.outputs, self.whole_logits(texts), self.whole_logits(windows.texts), strict=True)
        return [
            windows.combined(whole, parts, own.anywhere) if own.anywhere else whole for own, whole, parts in by_output
        ]
