"""A model's predictions in the shape that the server gives them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

from khichdi.data.batches import in_batches
from khichdi.data.tables import spell
from khichdi.devices import reuse_memory
from khichdi.errors import InputError
from khichdi.model.base_rates import with_written_base_rate
from khichdi.model.cut_offs import cut_offs
from khichdi.model.model import Model
from khichdi.model.opening import open_folder, open_tagger
from khichdi.model.predictions import prediction_columns
from khichdi.model.warming import FIRST_TEXTS, warm_scorers
from khichdi.settings import DeviceName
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
        if not isinstance(model := open_folder(folder), Model):
            if base_rate or tagger:
                option = "--base-rate" if base_rate else "--tagger"
                raise InputError(f"{folder} holds a tagger, and {option} is for a classifier: leave it out")
            return cls(None, model.to(device))
        if "networks" in model.ensemble:
            reuse_memory()
        model = with_written_base_rate(model, base_rate).to(device)
        return cls(model, open_tagger(tagger).to(device) if tagger else model.tagger)

    @cached_property
    def fingerprint(self) -> str:
        """Of all that its folder would hold: the weights, the thresholds and the rules."""
        description, arrays = cast(Model, self.model or self.tagger).stored()
        digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
        for name in sorted(arrays):
            digest.update(name.encode() + arrays[name].tobytes())
        return digest.hexdigest()[:16]

    @property
    def labels(self) -> Any:
        """By task; of a tagger alone, its tags."""
        return {each.name: each.labels for each in self.model.groups} if self.model else self.description()["tags"]

    def warm(self) -> None:
        """So that no request waits for a kernel to compile, or for the rules' tables to be built."""
        stop_running_plain()
        for explain in (False, True):
            self.results(FIRST_TEXTS, explain)
        if self.model:
            warm_scorers(self.model)

    def is_brief(self, texts: Sequence[str], explain: bool) -> bool:
        is_linear = self.model is not None and self.model.ensemble.keys() == {"ngrams"}
        return is_linear and not explain and sum(map(len, texts)) <= _BRIEF_CHARACTERS

    def description(self) -> Json:
        tasks = {}
        outputs = self.model.outputs if self.model else []
        for group in self.model.groups if self.model else []:
            own = [
                asdict(threshold) | {"label": each.task.labels[threshold.label]}
                for each in outputs[group.at]
                if (threshold := each.threshold)
            ]
            more = {"threshold": None, "multi_label": True, "thresholds": own} if group.is_multi else {}
            tasks[group.name] = {"labels": group.labels, "threshold": next(iter(own), None)} | more
        kind = "classifier" if self.model else "tagger"
        tags, rules = self.tagger.tags if self.tagger else [], len(self.model.rules) if self.model else 0
        return {"kind": kind, "tasks": tasks, "tags": tags, "rules": rules, "fingerprint": self.fingerprint}

    def results(self, texts: Sequence[str], explain: bool) -> list[Json]:
        return [result for batch in in_batches(texts, len) for result in self._results(batch, explain)]

    def _results(self, texts: Sequence[str], explain: bool) -> list[Json]:
        results: list[Json] = [{"tasks": {}} if self.model else {} for _ in texts]
        if self.model:
            columns = prediction_columns(self.model, texts, review=True, reasons=explain)
            for task, own in zip(self.model.groups, columns, strict=True):
                names = list(map(spell, task.labels))
                cuts = cut_offs(self.model, task, texts, own.probabilities) if explain else []
                for at, probabilities in enumerate(own.probabilities.tolist()):
                    results[at]["tasks"][task.name] = {
                        "label": own.labels[at],
                        "probability": own.probability[at],
                        "probabilities": dict(zip(names, probabilities, strict=True)),
                        "review": own.review[at],
                        **({"labels": own.sets[at]} if task.is_multi else {}),
                        **({"reasons": own.reasons[at], "cut_offs": cuts[at]} if explain else {}),
                    }
        if self.tagger and (explain or not self.model):
            for result, words in zip(results, self.tagger.tag_texts(texts), strict=True):
                result.update(fields_of(words))
        for result in results:
            result["fingerprint"] = self.fingerprint
        return results
