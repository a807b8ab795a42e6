"""The harms that a model can judge, and where a result holds each."""

from dataclasses import dataclass
from typing import Any

from khichdi.model.harm import Harm
from khichdi.model.model import Model
from khichdi.serving.schemas import Json
from khichdi.tables import spell

ABUSE = "abuse"  # harm of any kind
_KINDS = ("insult", "threat", "hate", "sexual")
UNKNOWN_HARM = "the server does not know which class of its model is harmful: start it with --harmful CLASS"


@dataclass(frozen=True)
class Judge:
    """Of one harm. It goes by names, so it can also read the results of a model that is taken up meanwhile."""

    task: str
    harmful_labels: list[Any]
    harmless_labels: list[Any]  # none, in a multi-label task

    def probability(self, result: Json) -> float:
        probabilities = result["tasks"][self.task]["probabilities"]
        return min(sum(probabilities[spell(label)] for label in self.harmful_labels), 1.0)

    def is_flagged(self, result: Json) -> bool:
        prediction = result["tasks"][self.task]
        given_labels = prediction.get("labels", [prediction["label"]])
        return any(label in self.harmful_labels for label in given_labels)


def judges_of(model: Model, harm: Harm | None) -> dict[str, Judge]:
    """By harm: ABUSE, and each kind that is a label of a multi-label task."""
    judges = {}
    if harm:
        head = model.heads[harm.head]
        harmful = [head.labels[number] for number in harm.classes]
        harmless = [] if head.is_yes_or_no else [label for label in head.labels if label not in harmful]
        judges[ABUSE] = Judge(head.task, harmful, harmless)
    for task in model.tasks:
        for label in task.labels:
            kind = spell(label).casefold()
            if task.is_multi and kind in _KINDS:
                judges.setdefault(kind, Judge(task.name, [label], harmless_labels=[]))
    return judges
