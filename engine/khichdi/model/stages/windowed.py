"""One insult is lost in a long text, but not in a few words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from khichdi.data.tasks import TaskHead
from khichdi.model.stages.stage import Belief, Stage
from khichdi.model.windows import WHOLE_LOSS, WINDOWS_GAIN, Windows
from khichdi.storage.restoring import Arrays, Stored, restored
from khichdi.text.words import Batch


@dataclass(frozen=True)
class Windowed:
    """Also scores each run of a few words, for the classes that hold if any part of a text holds them."""

    inner: Stage
    anywhere: Sequence[Sequence[int]]  # for each head, those classes
    text_rules: int
    usual_windows: int | None = None  # for a model whose score of a whole text drifts upward in texts with more
    # Times the log excess: what the whole text's log-odds then fall by, and what the windows' rise by.
    whole_loss: float = WHOLE_LOSS
    windows_gain: float = WINDOWS_GAIN
    chances_a_suspect: float | None = None  # with it, calm windows do not count against a guilty one

    def windows_of(self, texts: Sequence[str]) -> Windows:
        windows = Windows.of(texts, self.text_rules, self.usual_windows)
        return windows._replace(
            whole_loss=self.whole_loss, windows_gain=self.windows_gain, chances_a_suspect=self.chances_a_suspect
        )

    def beliefs(self, batch: Batch) -> list[Belief]:
        windows = self.windows_of(batch)
        beliefs = []
        for (logits, decision), classes in zip(self.inner.beliefs(windows.batch), self.anywhere, strict=True):
            of_texts = windows.combined(logits, classes) if classes else logits[: len(batch)]
            beliefs.append(Belief(of_texts, decision.of_first(len(batch))))
        return beliefs

    def stored(self) -> Stored:
        description, arrays = self.inner.stored()
        description["windows"] = {
            "anywhere": [list(classes) for classes in self.anywhere],
            "text_rules": self.text_rules,
            "usual_windows": self.usual_windows,
            "whole_loss": self.whole_loss,
            "windows_gain": self.windows_gain,
            "chances_a_suspect": self.chances_a_suspect,
        }
        return description, arrays

    @classmethod
    def restore(cls, inner: Stage, arrays: Arrays, heads: Sequence[TaskHead], description: Any) -> Self:
        stage = restored(cls, description, inner)
        for head, classes in zip(heads, stage.anywhere, strict=True):
            if not set(classes) < set(range(len(head.labels))):
                raise ValueError("the classes that hold anywhere do not fit their task")
        return stage
