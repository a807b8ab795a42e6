"""What rules do. Ignored phrases are cut out of a text first; the model and the flags then read what is left."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.tasks import TaskHead
from khichdi.rules import TEXT_RULES
from khichdi.storage.restoring import restored
from khichdi.tables import spell
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.tokens import tokenize_all
from khichdi.text.words import Batch

if TYPE_CHECKING:
    from khichdi.rules.phrases import Matches, PhraseBook

_NO_TASK = _NO_CLASS = -1


class Listed(NamedTuple):
    """A rule as a user sees it."""

    action: str  # "flag" or "ignore"
    phrase: str
    task: str | None
    label: Any
    across_scripts: bool


@dataclass(frozen=True)
class Rule:
    """With a task it flags its phrase as one of that task's classes. With none, the phrase is ignored."""

    phrase: str  # as the user wrote it
    task: int | None = None
    label: int | None = None
    across_scripts: bool = False
    text_rules: int = field(default=LATEST_TEXT_RULES, compare=False)  # for ever, whatever its model's are

    def listed(self, heads: Sequence[TaskHead]) -> Listed:
        if self.task is None or self.label is None:
            return Listed("ignore", self.phrase, None, None, self.across_scripts)
        head = heads[self.task]
        return Listed("flag", self.phrase, head.task, head.labels[self.label], self.across_scripts)

    def described(self, heads: Sequence[TaskHead]) -> str:
        action, phrase, task, label, _ = self.listed(heads)
        return f"{action} {phrase}" + ("" if task is None else f" as {spell(label)}")

    def stored(self, heads: Sequence[TaskHead]) -> dict[str, Any]:
        named = asdict(self) | {"task": None if self.task is None else heads[self.task].name}
        return {key: value for key, value in named.items() if value is not None and value is not False}

    @classmethod
    def restore(cls, heads: Sequence[TaskHead], description: dict[str, Any]) -> Self:
        at = [head.name for head in heads].index(description["task"]) if "task" in description else None
        rule = restored(cls, description | {"task": at})
        if not isinstance(rule.phrase, str) or rule.label not in (
            [None] if at is None else range(len(heads[at].labels))
        ):
            raise ValueError("a rule does not fit its task")
        return rule


class Hit(NamedTuple):
    rule: Rule
    start: int  # in the user's text
    end: int


class Rules(tuple[Rule, ...]):
    """Their order has no meaning."""

    def __reduce__(self) -> tuple:
        return Rules, (tuple(self),)  # the tables are built again on first use

    @classmethod
    def restore(cls, heads: Sequence[TaskHead], descriptions: list[dict[str, Any]]) -> Self:
        rules = cls(Rule.restore(heads, each) for each in descriptions)
        if not all(rules.tokens):
            raise ValueError("a rule has no word")
        return rules

    def read(self, texts: Sequence[str]) -> "Reading":
        """There must be at least one rule. A `Batch` is read once, so no caller may change the result."""
        known = texts.known if isinstance(texts, Batch) else {}
        # By identity, as to hash 10,000 rules would cost more than to use them. The entry keeps them alive.
        if (key := (Rules, id(self))) not in known:
            known[key] = self, *self._read(texts)
        _, kept, *more = known[key]
        return Reading(self, texts if kept is None else kept, *more)

    def _read(self, texts: Sequence[str]) -> tuple:
        """The fields of a `Reading`. Unchanged texts are None, or a `Batch` would hold itself and be freed late."""
        matches = self.phrases.find(texts)
        is_ignored = self.tasks[matches.phrases] == _NO_TASK
        ignored = matches.some(is_ignored)
        if not len(ignored.rows):
            return None, matches, ignored, {}, Batch()
        kept, spans, shifts = list(texts), defaultdict(list), {}
        for row, start, end in zip(*(each.tolist() for each in ignored[:3]), strict=True):
            spans[row].append((start, end))
        for row, own in spans.items():
            kept[row], shifts[row] = _without(texts[row], own)
        cut, rows = Batch(kept[row] for row in spans), np.fromiter(spans, np.int64)
        if not self._has_flags:
            return kept, matches.some(~is_ignored), ignored, shifts, cut
        # A cut may part a flagged phrase, or join one.
        again = self.phrases.find(cut if isinstance(texts, Batch) else list(cut))  # a list may need several batches
        is_whole = np.ones(len(texts), np.bool_)
        is_whole[rows] = False
        both = matches.followed_by(again._replace(rows=rows[again.rows]))
        flags = np.concatenate([is_whole[matches.rows], self.tasks[again.phrases] != _NO_TASK]).nonzero()[0]
        return kept, both.some(flags[both.rows[flags].argsort(kind="stable")]), ignored, shifts, cut

    @cached_property
    def _has_flags(self) -> bool:
        return bool((self.tasks != _NO_TASK).any())

    @cached_property
    def tokens(self) -> list[list[str]]:
        return list(tokenize_all((rule.phrase for rule in self), text_rules=TEXT_RULES))

    @cached_property
    def tasks(self) -> NDArray[np.int64]:
        return np.array([_NO_TASK if rule.task is None else rule.task for rule in self])

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return np.array([rule.label or 0 for rule in self])

    @cached_property
    def phrases(self) -> "PhraseBook":
        from khichdi.rules.phrases import PhraseBook  # here, so that a model with no rules pays nothing

        phrases, by_sound = [rule.phrase for rule in self], [rule.across_scripts for rule in self]
        return PhraseBook(phrases, by_sound, [rule.text_rules for rule in self])


class Reading(NamedTuple):
    """Some texts, and what the rules found in them."""

    rules: Rules
    texts: Sequence[str]  # without the ignored phrases
    flagged: "Matches"  # in those
    ignored: "Matches"  # in the user's texts
    shifts: dict[int, list[tuple[int, int]]]  # by row: where each kept part starts, after the cuts and before
    cut: Batch  # those rows of `texts`

    def flags(self, task: int) -> "Matches":
        """The task's, without those that lie inside a longer one."""
        own = self.flagged.some(self.rules.tasks[self.flagged.phrases] == task)
        starts, ends = own.starts + (own.rows << 32), own.ends + (own.rows << 32)
        reach = np.maximum.accumulate(ends)
        return own.some((ends == reach) & (starts == starts[reach.searchsorted(ends)]))

    def settled(self, tasks: int) -> NDArray[np.bool_]:
        """By row, whether its answers owe nothing to the model: for each task, it has flags of just one class."""
        rows, _, _, phrases = self.flagged
        places, labels = (self.rules.tasks[phrases], rows), self.rules.labels[phrases]
        given = np.full((tasks, len(self.texts)), _NO_CLASS)
        given[places] = labels
        given[0, rows[given[places] != labels]] = _NO_CLASS
        return (given != _NO_CLASS).all(0)

    def forced(self, task: int, logits: NDArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each flag's row, and that row's class. Of several flagged classes, a row gets the likeliest."""
        rows, _, _, phrases = self.flagged
        labels = self.rules.labels[phrases[is_own := self.rules.tasks[phrases] == task]]
        if (labels == labels[:1]).all():  # as with most lists
            return rows[is_own], labels
        flags = self.flags(task)
        allowed, labels = np.full_like(logits, -np.inf), self.rules.labels[flags.phrases]
        allowed[flags.rows, labels] = logits[flags.rows, labels]
        return flags.rows, allowed[flags.rows].argmax(1)

    def hits(self, task: int, classes: NDArray) -> Iterator[tuple[int, Hit]]:
        """With its row, each flag that gave the task's class, and then each ignored phrase."""
        for row, start, end, rule in zip(*(each.tolist() for each in self.flags(task)), strict=True):
            if self.rules[rule].label == classes[row]:
                yield row, Hit(self.rules[rule], *self.as_written(row, start, end))
        for row, start, end, rule in zip(*(each.tolist() for each in self.ignored), strict=True):
            yield row, Hit(self.rules[rule], start, end)

    def as_written(self, row: int, start: int, end: int) -> tuple[int, int]:
        """From a span of one of `texts` to the same in the user's text."""
        parts = self.shifts.get(row, [(0, 0)])
        first, last = (parts[bisect(parts, (at + 1,)) - 1] for at in (start, end - 1))
        return start + first[1] - first[0], end + last[1] - last[0]


def _without(text: str, spans: Sequence[tuple[int, int]]) -> tuple[str, list[tuple[int, int]]]:
    """The text as a person would leave it, and its parts' places. One space stays, so that no two words join."""
    parts, shifts, size, read = list[str](), [], 0, 0
    for start, end in [*spans, (len(text), len(text))]:
        part = text[read:start]
        part = part.lstrip() if read and (not parts or parts[-1][-1].isspace()) else part
        if part:
            if parts and not (parts[-1][-1].isspace() or part[0].isspace()):
                parts[-1], size = parts[-1] + " ", size + 1
            shifts.append((size, start - len(part)))
            parts.append(part)
            size += len(part)
        cut_to, read = read, max(read, end)
    return "".join(parts) if start > cut_to else "".join(parts).rstrip(), shifts
