"""A threat is lost in a long text, and an encoder is too slow to read every part of one.

Saved models answer by these constants, so they must never change.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray

from khichdi.data.tasks import TaskHead
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.stage import Belief, Stage, logits_of
from khichdi.storage.restoring import Arrays, Stored, restored
from khichdi.text.tokens import Token, tokens_of
from khichdi.text.words import Batch

_SHORT_WORDS = 20  # a text of no more is read whole
_OPENING_WORDS = 32
_PASSAGE_WORDS, _STRIDE = 12, 6
_MOST_PASSAGES = 8  # beside the opening
_SENTENCE_END = regex.compile(r"[.!?|\n।॥۔؟]")


class Passage(NamedTuple):
    start: int
    end: int
    chance: float = 0.0  # by which its log-odds fall, as the worst of many harmless passages looks guilty


@dataclass(frozen=True)
class ByPassage:
    """Each head answers by the worst of a text's opening, its end, and the passages that look worst at a glance."""

    inner: Calibrated
    harmful: Sequence[int]  # for each head, that one of its two classes
    chance: float  # of the last passage. One that was picked from many has this times the log of their number

    def beliefs(self, batch: Batch) -> list[Belief]:
        _, by_head = self.worst_passages(batch)
        return [Belief(logits, readout.decision) for logits, readout in zip(by_head, self.inner.readouts, strict=True)]

    def worst_passages(self, texts: Sequence[str]) -> tuple[list[list[Passage]], list[NDArray[np.float32]]]:
        """For each head: each text's, and their logits, (texts, 2)."""
        by_text = [self.passages(text) for text in texts]
        passages = [passage for chosen in by_text for passage in chosen]
        cut = [text[start:end] for text, chosen in zip(texts, by_text, strict=True) for start, end, _ in chosen]
        offsets = np.cumsum([0, *map(len, by_text)])
        chances = np.array([passage.chance for passage in passages], np.float32)

        worst, by_head = [], []
        for logits, harmful in zip(logits_of(self.inner, cut), self.harmful, strict=True):
            logits[:, harmful] -= chances
            odds = logits[:, harmful] - logits[:, 1 - harmful]
            rows = [start + odds[start:end].argmax() for start, end in pairwise(offsets)]
            worst.append([passages[row] for row in rows])
            by_head.append(logits[rows])
        return worst, by_head

    def passages(self, text: str) -> list[Passage]:
        """Those that are read."""
        words = tokens_of(text, self.inner.ensemble.text_rules)
        if len(words) <= _SHORT_WORDS:
            return [Passage(0, len(text)), *self._suspect_sentence(text, words)]
        spans = [span for sentence in _sentences(text, words) for span in _spans(sentence)]
        *earlier, last = spans
        wanted = min(len(words) // _PASSAGE_WORDS, _MOST_PASSAGES) - 1
        suspects = self._most_suspect(text, earlier)[:wanted] if wanted else []
        chance = self.chance * math.log(len(spans) + 1)
        opening = Passage(0, words[:_OPENING_WORDS][-1].end)
        return [opening, *(Passage(start, end, chance) for start, end in suspects), Passage(*last, self.chance)]

    def _suspect_sentence(self, text: str, words: Sequence[Token]) -> list[Passage]:
        """The one that looks worst, if there are several. Else a greeting and a kind word would hide it."""
        sentences = list(_sentences(text, words))
        if len(sentences) == 1:
            return []
        spans = [(sentence[0].start, sentence[-1].end) for sentence in sentences]
        start, end = self._most_suspect(text, spans)[0]
        return [Passage(start, end, self.chance)]

    def _most_suspect(self, text: str, spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
        """In order, by the first head."""
        scores = self.inner.ensemble.quickest.rough_scores([text[start:end] for start, end in spans])
        harmful = self.harmful[0]
        return [spans[at] for at in np.argsort(scores[:, 1 - harmful] - scores[:, harmful], kind="stable")]

    def stored(self) -> Stored:
        description, arrays = self.inner.stored()
        description["passages"] = {"harmful": list(self.harmful), "chance": self.chance}
        return description, arrays

    @classmethod
    def restore(cls, inner: Stage, arrays: Arrays, heads: Sequence[TaskHead], description: Any) -> Self:
        stage = restored(cls, description, inner)
        for head, harmful in zip(heads, stage.harmful, strict=True):
            if len(head.labels) != 2 or harmful not in (0, 1):
                raise ValueError("the harmful classes do not fit their tasks")
        return stage


def _sentences(text: str, words: Sequence[Token]) -> Iterator[Sequence[Token]]:
    first = 0
    for at, (word, following) in enumerate(pairwise(words), start=1):
        if _SENTENCE_END.search(text, word.end, following.start) and _is_worded(words[at : at + 3]):
            yield words[first:at]
            first = at
    yield words[first:]


def _is_worded(tokens: Sequence[Token]) -> bool:
    """A last word, or a few emoji, stay with the sentence before them."""
    return sum(token[0].isalpha() for token in tokens) >= 2


def _spans(sentence: Sequence[Token]) -> list[tuple[int, int]]:
    """Overlapping runs of its words. The last steps back, so that it is as full as the others."""
    last = max(len(sentence) - _PASSAGE_WORDS, 0)
    runs = (sentence[first : first + _PASSAGE_WORDS] for first in [*range(0, last, _STRIDE), last])
    return [(run[0].start, run[-1].end) for run in runs]
