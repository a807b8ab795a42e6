"""A model's predictions in the shape that the server gives them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

from khichdi.data.batches import in_batches
from khichdi.data.tasks import Task
from khichdi.errors import InputError
from khichdi.model.base_rates import with_written_base_rate
from khichdi.model.cut_offs import cut_offs
from khichdi.model.folders import open_folder, open_tagger
from khichdi.model.model import Model
from khichdi.model.predictions import TaskColumns, prediction_columns
from khichdi.model.warming import FIRST_TEXTS, warm_scorers
from khichdi.runtime.devices import reuse_memory
from khichdi.settings import DeviceName
from khichdi.tables import spell
from khichdi.tagging.tagger import WordTagger, fields_of
from khichdi_kernels.compiling import stop_running_plain

Json = dict[str, Any]
_BRIEF_CHARACTERS = 20_000  # a few milliseconds of a linear model


@dataclass(frozen=True)
class Service:
    model: Model | None
    tagger: WordTagger | None

    @classmethod
    def of(cls, folder: Path, device: DeviceName, base_rate: str | None = None, tagger: str | None = None) -> Self:
        """A classifier with the tagger that is named or that it may have, or a tagger alone."""
        model = open_folder(folder)
        if not isinstance(model, Model):
            if base_rate or tagger:
                option = "--base-rate" if base_rate else "--tagger"
                raise InputError(f"{folder} holds a tagger, and {option} is for a classifier: leave it out")
            return cls(None, model.to(device))
        if model.ensemble.needs_torch:
            reuse_memory()
        model = with_written_base_rate(model, base_rate).to(device)
        return cls(model, open_tagger(tagger).to(device) if tagger else model.ensemble.tagger)

    @cached_property
    def fingerprint(self) -> str:
        """Of all that its folder would hold: the weights, the thresholds and the rules."""
        description, arrays = cast(Model, self.model or self.tagger).stored()
        digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
        for name in sorted(arrays):
            digest.update(name.encode() + arrays[name].tobytes())
        return digest.hexdigest()[:16]

    def warm(self) -> None:
        """So that no request waits for a kernel to compile, or for the rules' tables to be built."""
        stop_running_plain()
        for explain in (False, True):
            self.results(FIRST_TEXTS, explain)
        if self.model:
            warm_scorers(self.model)

    def is_brief(self, texts: Sequence[str], explain: bool) -> bool:
        is_linear = self.model is not None and self.model.ensemble.is_linear
        return is_linear and not explain and sum(map(len, texts)) <= _BRIEF_CHARACTERS

    def description(self) -> Json:
        model = self.model
        return {
            "kind": "classifier" if model else "tagger",
            "tasks": {task.name: _describe_task(model, task) for task in model.tasks} if model else {},
            "tags": self.tagger.tags if self.tagger else [],
            "rules": len(model.rules) if model else 0,
            "fingerprint": self.fingerprint,
        }

    def results(self, texts: Sequence[str], explain: bool) -> list[Json]:
        return [result for batch in in_batches(texts, len) for result in self._batch_results(batch, explain)]

    def _batch_results(self, texts: Sequence[str], explain: bool) -> list[Json]:
        results: list[Json] = _classify(self.model, texts, explain=explain) if self.model else [{} for _ in texts]
        if self.tagger and (explain or not self.model):
            for result, words in zip(results, self.tagger.tag_texts(texts), strict=True):
                result.update(fields_of(words))
        for result in results:
            result["fingerprint"] = self.fingerprint
        return results


def _describe_task(model: Model, task: Task) -> Json:
    thresholds = [
        asdict(threshold) | {"label": model.heads[head].labels[threshold.label]}
        for head, threshold in sorted(model.thresholds.items())
        if model.heads[head].task == task.name
    ]
    if task.is_multi:
        return {"labels": task.labels, "threshold": None, "multi_label": True, "thresholds": thresholds}
    return {"labels": task.labels, "threshold": thresholds[0] if thresholds else None}


def _classify(model: Model, texts: Sequence[str], *, explain: bool) -> list[Json]:
    results: list[Json] = [{"tasks": {}} for _ in texts]
    columns_by_task = prediction_columns(model, texts, review=True, reasons=explain)
    for task, columns in zip(model.tasks, columns_by_task, strict=True):
        predictions = _predictions(task, columns)
        if explain:
            cuts = cut_offs(model, task, texts, columns.probabilities)
            for row, prediction in enumerate(predictions):
                prediction.update(reasons=columns.reasons[row], cut_offs=cuts[row])
        for result, prediction in zip(results, predictions, strict=True):
            result["tasks"][task.name] = prediction
    return results


def _predictions(task: Task, columns: TaskColumns) -> list[Json]:
    """One for each text."""
    label_names = list(map(spell, task.labels))
    predictions = []
    for row, probabilities in enumerate(columns.probabilities.tolist()):
        prediction = {
            "label": columns.labels[row],
            "probability": columns.probability[row],
            "probabilities": dict(zip(label_names, probabilities, strict=True)),
            "review": columns.review[row],
        }
        if task.is_multi:
            prediction["labels"] = columns.sets[row]
        predictions.append(prediction)
    return predictions
