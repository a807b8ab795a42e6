"""A model's answers in the shape that the server gives them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from khichdi.data.batches import in_batches
from khichdi.data.tables import spell
from khichdi.estimators.blend import Blend
from khichdi.estimators.verdicts import verdicts_on

if TYPE_CHECKING:
    from khichdi.models.tagger import WordTagger

Json = dict[str, Any]


@dataclass(frozen=True)
class Service:
    blend: Blend | None
    tagger: "WordTagger | None"

    def description(self) -> Json:
        tasks = {
            each.task.name: {
                "labels": each.task.labels,
                "threshold": each.threshold
                and asdict(each.threshold) | {"label": each.task.labels[each.threshold.label]},
            }
            for each in (self.blend.outputs if self.blend else [])
        }
        kind = "classifier" if self.blend else "tagger"
        return {"kind": kind, "tasks": tasks, "tags": self.tagger.tags if self.tagger else []}

    def results(self, texts: Sequence[str], explain: bool) -> list[Json]:
        return [result for batch in in_batches(texts, len) for result in self._results(batch, explain)]

    def _results(self, texts: Sequence[str], explain: bool) -> list[Json]:
        results: list[Json] = [{"tasks": {}} if self.blend else {} for _ in texts]
        if self.blend:
            verdicts = verdicts_on(self.blend, texts, review=True, reasons=explain)
            for task, own in zip(self.blend.tasks, verdicts, strict=True):
                names = list(map(spell, task.labels))
                for at, probabilities in enumerate(own.probabilities.tolist()):
                    results[at]["tasks"][task.name] = {
                        "label": own.labels[at],
                        "probability": own.probability[at],
                        "probabilities": dict(zip(names, probabilities, strict=True)),
                        "review": own.review[at],
                    } | ({"reasons": own.reasons[at]} if explain else {})
        if self.tagger and (explain or not self.blend):
            for result, words in zip(results, self.tagger.tag_texts(texts), strict=True):
                result["words"] = [word.as_json() for word in words]
        return results
