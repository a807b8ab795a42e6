"""Choosing from a stream, in constant memory: the highest scored rows of each kind, and a random share of the others.

The highest scored rows hold most of what can be learned of a rare class. The random ones show what the rest is like.
A top row stands for itself, and the random rows share all other rows among them.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.queued import RANDOM, TOP
from khichdi.data.tasks import YES
from khichdi.model.harm import Harm
from khichdi.model.model import Model
from khichdi.model.queue.near_copies import Originals, Wording, wordings_of
from khichdi.tables import spell

_DRAWS_A_ROW = 4  # of the queue, as some draws turn out to be top rows or near copies


class Candidate(NamedTuple):
    number: int  # in the stream
    text: str
    wording: Wording
    cells: Mapping[str, Any]  # the row's others, by column


@dataclass
class Pick:
    candidate: Candidate
    picked: str  # how
    stands_for: float  # so many rows of the stream


@dataclass
class _Highest:
    """The candidates with the highest scores so far."""

    size: int
    originals: Originals | None = None  # if given, a near copy of one that is kept is turned away
    _heap: list[tuple[float, int, Candidate]] = field(default_factory=list)

    def contenders(self, scores: NDArray) -> list[int]:
        """The rows of a batch that may get in, the highest first."""
        order = np.argsort(-scores, kind="stable")
        return order[scores[order] > self._least()].tolist()

    def offer(self, score: float, candidate: Candidate) -> None:
        if score <= self._least() or (self.originals and self.originals.original_of(candidate.wording)):
            return
        heapq.heappush(self._heap, (score, -candidate.number, candidate))
        if self.originals:
            self.originals.add(candidate.wording)
        if len(self._heap) > self.size:
            *_, dropped = heapq.heappop(self._heap)
            if self.originals:
                self.originals.remove(dropped.wording)

    def in_order(self) -> list[Candidate]:
        return [candidate for *_, candidate in sorted(self._heap, reverse=True)]

    def _least(self) -> float:
        return self._heap[0][0] if len(self._heap) == self.size else -np.inf


class Picker:
    def __init__(self, model: Model, harm: Harm | None, *, size: int, random_share: float) -> None:
        self._model = model
        self._size = size
        self._top_size = size - round(size * random_share)
        self._random = np.random.default_rng(0)
        self._kinds = _kinds(model, harm) if self._top_size else []
        self._tops = [_Highest(self._top_size, Originals()) for _ in self._kinds]
        self._draws = _Highest(size * _DRAWS_A_ROW)
        self.rows = 0  # that could have been picked
        self.trained_on = 0  # and so were passed over

    def read(self, texts: Sequence[str], cells: Sequence[Mapping[str, Any]]) -> None:
        """One batch."""
        is_seen = self._model.may_have_seen(texts)
        self.trained_on += int(is_seen.sum())
        rows = [row for row, text in enumerate(texts) if text.strip() and not is_seen[row]]
        if not rows:
            return
        texts = [texts[row] for row in rows]
        by_list = list(zip([*self._tops, self._draws], self._scores(texts), strict=True))
        contenders = [highest.contenders(scores) for highest, scores in by_list]
        wanted = sorted(set().union(*contenders))
        distinct = list(dict.fromkeys(texts[at] for at in wanted))
        wordings = dict(zip(distinct, wordings_of(distinct), strict=True))
        candidates = {at: Candidate(self.rows + at, texts[at], wordings[texts[at]], cells[rows[at]]) for at in wanted}
        for (highest, scores), places in zip(by_list, contenders, strict=True):
            for at in places:
                highest.offer(float(scores[at]), candidates[at])
        self.rows += len(rows)

    def picks(self) -> list[Pick]:
        """In a random order, so that the first half of a queue is a smaller queue."""
        originals = Originals()
        picks: dict[Wording, Pick] = {}
        for candidate, picked in self._tops_in_turn():
            if len(picks) < self._top_size and not originals.original_of(candidate.wording):
                originals.add(candidate.wording)
                picks[candidate.wording] = Pick(candidate, picked, stands_for=1)

        top_numbers = {pick.candidate.number for pick in picks.values()}
        drawn = []
        for candidate in self._draws.in_order():
            if len(picks) == self._size:
                break
            if candidate.number in top_numbers:
                continue
            original = originals.original_of(candidate.wording)
            if not original:
                originals.add(candidate.wording)
                picks[candidate.wording] = Pick(candidate, RANDOM, stands_for=0)
            drawn.append(picks[original or candidate.wording])
        for pick in drawn:  # a near copy's share goes to its original
            pick.stands_for += (self.rows - len(top_numbers)) / len(drawn)
        found = list(picks.values())
        if len(found) <= self._top_size < self._size:  # no row was left to draw: a whole stream is a fair sample
            found = [replace(pick, picked=RANDOM) for pick in found]
        return [found[at] for at in self._random.permutation(len(found))]

    def _scores(self, texts: Sequence[str]) -> list[NDArray]:
        """For each kind, and last for the random draw. Odds still differ where probabilities have reached 1."""
        predictions = self._model.predict(texts) if self._kinds else []
        scores = []
        for head, number in self._kinds:
            probabilities = predictions[head].probabilities.astype(np.float64)
            others = np.delete(probabilities, number, 1).sum(1)
            scores.append(probabilities[:, number] / (others + np.finfo(np.float32).tiny))
        return [*scores, self._random.random(len(texts))]

    def _tops_in_turn(self) -> Iterator[tuple[Candidate, str]]:
        names = [f"{TOP} {spell(self._model.heads[head].labels[number])}" for head, number in self._kinds]
        for of_one_rank in zip_longest(*(highest.in_order() for highest in self._tops)):
            yield from ((candidate, name) for candidate, name in zip(of_one_rank, names, strict=True) if candidate)


def _kinds(model: Model, harm: Harm | None) -> list[tuple[int, int]]:
    """Heads and their classes: the harmful ones, or every class if those are unknown; and each label of a set."""
    choices = {at: head for at, head in enumerate(model.heads) if not head.is_yes_or_no}
    if harm:
        classes = [(harm.head, number) for number in harm.classes]
    else:
        classes = [(at, number) for at, head in choices.items() for number in range(len(head.labels))]
    labels = [(at, YES) for at in range(len(model.heads)) if at not in choices]
    return list(dict.fromkeys([*classes, *labels]))
