"""The outermost stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from khichdi.data.tasks import TaskHead
from khichdi.model.stages.stage import Belief, Stage
from khichdi.rules.findings import Findings
from khichdi.rules.rules import Rules
from khichdi.storage.restoring import Arrays, Stored
from khichdi.text.words import Batch

_SCANS_A_PREDICTION = 4  # about what each costs, for a linear model


@dataclass(frozen=True)
class WordRules:
    """Cuts a user's ignored phrases out of each text, and makes a flagged phrase's class certain."""

    inner: Stage
    rules: Rules
    heads: Sequence[TaskHead]

    def beliefs(self, batch: Batch) -> list[Belief]:
        findings = self.rules.read(batch)
        beliefs = _without_ignored(self.inner, batch, findings, heads=len(self.heads))
        if len(findings.flagged.rows):
            for head, (logits, _) in enumerate(beliefs):
                rows, classes = findings.forced(head, logits)
                logits[rows] = -np.inf
                logits[rows, classes] = 0
        return beliefs

    def stored(self) -> Stored:
        description, arrays = self.inner.stored()
        description["rules"] = [rule.stored(self.heads) for rule in self.rules]
        return description, arrays

    @classmethod
    def restore(cls, inner: Stage, arrays: Arrays, heads: Sequence[TaskHead], description: Any) -> Self:
        return cls(inner, Rules.restore(heads, description), heads)


def _without_ignored(stage: Stage, batch: Batch, findings: Findings, *, heads: int) -> list[Belief]:
    """The stage's beliefs about the texts as they are left. It is spared those whose flags settle every head."""
    is_settled = findings.settled(heads)
    cut_rows = np.fromiter(findings.shifts, np.int64)
    if len(cut_rows) * _SCANS_A_PREDICTION >= len(batch):
        return stage.beliefs(Batch(findings.texts).skipping(is_settled))
    # The rules have scanned the batch already, so only the few texts that were cut are scanned again.
    beliefs = stage.beliefs(batch.skipping(np.append(is_settled.nonzero(), cut_rows)))
    if not len(cut_rows):
        return beliefs
    about_cut = stage.beliefs(findings.cut.skipping(is_settled[cut_rows]))
    return [whole.with_rows(cut_rows, cut) for whole, cut in zip(beliefs, about_cut, strict=True)]
