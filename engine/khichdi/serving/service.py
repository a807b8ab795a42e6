"""A model's predictions in the shape that the server gives them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self, cast

from khichdi.data.batches import in_batches
from khichdi.data.tasks import Task
from khichdi.errors import InputError
from khichdi.model.base_rates import with_written_base_rate
from khichdi.model.cut_offs import cut_offs
from khichdi.model.folders import open_folder, open_tagger
from khichdi.model.harm import Harm, harm_of
from khichdi.model.masks.masking import mask
from khichdi.model.model import Model
from khichdi.model.predictions import TaskColumns, prediction_columns
from khichdi.model.warming import FIRST_TEXTS, warm_scorers
from khichdi.runtime.devices import reuse_memory
from khichdi.serving.judges import ABUSE, UNKNOWN_HARM, Judge, judges_of
from khichdi.serving.offsets import Utf16Offsets
from khichdi.serving.schemas import Extras, Json
from khichdi.settings import DeviceName
from khichdi.tables import spell
from khichdi.tagging.languages import OTHER, main_language
from khichdi.tagging.tagger import WordTagger, fields_of
from khichdi.text.scripts import is_outside
from khichdi_kernels.compiling import stop_running_plain

_BRIEF_CHARACTERS = 20_000  # a few milliseconds of a linear model


@dataclass(frozen=True)
class Service:
    model: Model | None
    tagger: WordTagger | None
    harm: Harm | None = None

    @classmethod
    def of(
        cls,
        folder: Path,
        device: DeviceName,
        base_rate: str | None = None,
        tagger: str | None = None,
        harmful: str | None = None,
        earlier: "Service | None" = None,
    ) -> Self:
        """A classifier with the tagger that is named or that it may have, or a tagger alone.

        `earlier` is the service that this one would replace.
        """
        model = open_folder(folder)
        if not isinstance(model, Model):
            for option, value in {"--base-rate": base_rate, "--tagger": tagger, "--harmful": harmful}.items():
                if value:
                    raise InputError(f"{folder} holds a tagger, and {option} is for a classifier: leave it out")
            return cls(None, model.to(device))
        if model.ensemble.needs_torch:
            reuse_memory()
        harm = harm_of(model, harmful) or _inherited_harm(model, earlier)
        model = with_written_base_rate(model, base_rate, harm).to(device)
        return cls(model, open_tagger(tagger).to(device) if tagger else model.ensemble.tagger, harm)

    @cached_property
    def judges(self) -> dict[str, Judge]:
        return judges_of(self.model, self.harm) if self.model else {}

    @cached_property
    def fingerprint(self) -> str:
        """Of all that its folder would hold: the weights, the thresholds and the rules."""
        description, arrays = cast(Model, self.model or self.tagger).stored()
        digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
        for name in sorted(arrays):
            digest.update(name.encode())
            digest.update(arrays[name].ravel().data)  # with no copy, as an encoder's table is large
        return digest.hexdigest()[:16]

    def warm(self) -> None:
        """So that no request waits for a kernel to compile, or for the rules' tables to be built."""
        stop_running_plain()
        self.results(FIRST_TEXTS, Extras(language=bool(self.judges)))
        self.results(FIRST_TEXTS, Extras(explain=True, mask=self.harm is not None))
        if self.model:
            warm_scorers(self.model)

    def is_brief(self, texts: Sequence[str], extras: Extras) -> bool:
        is_linear = self.model is not None and self.model.ensemble.is_linear
        return is_linear and not extras.weighs_words and sum(map(len, texts)) <= _BRIEF_CHARACTERS

    def description(self) -> Json:
        model = self.model
        abuse = self.judges.get(ABUSE)
        return {
            "kind": "classifier" if model else "tagger",
            "tasks": {task.name: _describe_task(model, task) for task in model.tasks} if model else {},
            "harmful": {"task": abuse.task, "labels": abuse.harmful_labels} if abuse else None,
            "base_rates": _describe_base_rates(model) if model else [],
            "tags": self.tagger.tags if self.tagger else [],
            "rules": len(model.rules) if model else 0,
            "fingerprint": self.fingerprint,
        }

    def results(self, texts: Sequence[str], extras: Extras) -> list[Json]:
        return [result for batch in in_batches(texts, len) for result in self._batch_results(batch, extras)]

    def _batch_results(self, texts: Sequence[str], extras: Extras) -> list[Json]:
        results: list[Json] = (
            _classify(self.model, texts, explain=extras.explain) if self.model else [{} for _ in texts]
        )
        if self.tagger and (extras.explain or not self.model):
            for result, text, words in zip(results, texts, self.tagger.tag_texts(texts), strict=True):
                result.update(fields_of(words))
                Utf16Offsets(text).add_to(result["words"])
        if extras.mask:
            for result, masked in zip(results, self._masked(texts), strict=True):
                result["masked"] = masked
        if extras.language:
            for result, language in zip(results, _language_codes(texts), strict=True):
                result["language"] = language
        for result in results:
            result["fingerprint"] = self.fingerprint
        return results

    def _masked(self, texts: Sequence[str]) -> list[str]:
        if not (self.model and self.harm):
            raise InputError(UNKNOWN_HARM)
        return mask(self.model, texts, self.harm)


def _inherited_harm(model: Model, earlier: Service | None) -> Harm | None:
    """A model that was trained again without --anywhere has the same classes, which mean what they did."""
    if not (earlier and earlier.model and earlier.harm):
        return None
    earlier_head = earlier.model.heads[earlier.harm.head]
    for at, head in enumerate(model.heads):
        if head.name == earlier_head.name and set(head.labels) == set(earlier_head.labels):
            return Harm(at, tuple(head.labels.index(earlier_head.labels[number]) for number in earlier.harm.classes))
    return None


def _language_codes(texts: Sequence[str]) -> list[str]:
    """Not by a user's tagger, whose tags may be anything."""
    languages = [main_language(word.tag for word in words) for words in _ready_tagger().tag_texts(texts)]
    return list(map(_iso_code, languages, ~is_outside(texts, ["Arabic"])))


def _iso_code(language: str, is_in_arabic_script: bool) -> str:
    if language == "hi" and is_in_arabic_script:  # the two share a tag
        return "ur"
    return "und" if language == OTHER else language


@cache
def _ready_tagger() -> WordTagger:
    return open_tagger("ready:languages")


def _describe_task(model: Model, task: Task) -> Json:
    thresholds = [
        asdict(threshold) | {"label": model.heads[head].labels[threshold.label]}
        for head, threshold in sorted(model.thresholds.items())
        if model.heads[head].task == task.name
    ]
    if task.is_multi:
        return {"labels": task.labels, "threshold": None, "multi_label": True, "thresholds": thresholds}
    return {"labels": task.labels, "threshold": thresholds[0] if thresholds else None}


def _describe_base_rates(model: Model) -> list[Json]:
    rates = []
    for head in model.heads:
        number = model.origin.rated_classes.get(head.name)
        if number is not None:
            rate = model.origin.shares[head.name][number]
            rates.append({"task": head.task, "label": head.labels[number], "rate": rate})
    return rates


def _classify(model: Model, texts: Sequence[str], *, explain: bool) -> list[Json]:
    results: list[Json] = [{"tasks": {}} for _ in texts]
    columns_by_task = prediction_columns(model, texts, review=True, reasons=explain)
    for task, columns in zip(model.tasks, columns_by_task, strict=True):
        predictions = _predictions(task, columns)
        if explain:
            cuts = cut_offs(model, task, texts, columns.probabilities)
            for row, prediction in enumerate(predictions):
                Utf16Offsets(texts[row]).add_to(columns.reasons[row])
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
