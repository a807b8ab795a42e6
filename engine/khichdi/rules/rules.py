"""All of a model's word rules. Ignored phrases are cut out of a text first; the flags then read what is left."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.tasks import TaskHead
from khichdi.rules.cutting import without_spans
from khichdi.rules.findings import Findings
from khichdi.rules.rule import PhraseWords, Rule, words_of
from khichdi.text.words import Batch

if TYPE_CHECKING:
    from khichdi.rules.phrase_book import PhraseBook

_NO_HEAD = -1


class Rules(tuple[Rule, ...]):
    """Their order has no meaning."""

    def __reduce__(self) -> tuple:
        return Rules, (tuple(self),)  # the tables are built again on first use

    @classmethod
    def restore(cls, heads: Sequence[TaskHead], descriptions: list[dict[str, Any]]) -> Self:
        rules = cls(Rule.restore(heads, description) for description in descriptions)
        if not all(rules.words):
            raise ValueError("a rule has no word")
        return rules

    def read(self, texts: Sequence[str]) -> Findings:
        """There must be at least one rule. A `Batch` is read once, so no caller may change the result."""
        known = texts.known if isinstance(texts, Batch) else {}
        # By identity, as to hash 10,000 rules would cost more than to use them. The entry keeps them alive.
        key = (Rules, id(self))
        if key not in known:
            known[key] = self._read(texts)
        findings = known[key]
        return findings if findings.shifts else findings._replace(texts=texts)

    def _read(self, texts: Sequence[str]) -> Findings:
        """If nothing is cut it holds no texts, or a `Batch` would hold itself and be freed late."""
        matches = self.phrases.find(texts)
        is_flag = self.heads[matches.phrases] != _NO_HEAD
        ignored = matches.some(~is_flag)
        if not len(ignored.rows):
            return Findings(self, self.heads, self.labels, (), matches, ignored, shifts={}, cut=Batch())

        spans_by_row = defaultdict(list)
        for row, start, end, _ in ignored.one_by_one():
            spans_by_row[row].append((start, end))
        left = list(texts)
        shifts = {}
        for row, spans in spans_by_row.items():
            left[row], shifts[row] = without_spans(texts[row], spans)
        cut = Batch(left[row] for row in shifts)

        flagged = matches.some(is_flag)
        if self._has_flags:
            # A cut may part a flagged phrase, or join one. A list may need several batches.
            in_cut = self.phrases.find(cut if isinstance(texts, Batch) else list(cut))
            in_cut = in_cut.some(self.heads[in_cut.phrases] != _NO_HEAD)
            flagged = flagged.with_rows(np.fromiter(shifts, np.int64), in_cut, texts=len(texts))
        return Findings(self, self.heads, self.labels, left, flagged, ignored, shifts, cut)

    @cached_property
    def _has_flags(self) -> bool:
        return any(rule.is_flag for rule in self)

    @cached_property
    def words(self) -> list[PhraseWords]:
        return words_of(rule.phrase for rule in self)

    @cached_property
    def heads(self) -> NDArray[np.int64]:
        return np.array([_NO_HEAD if rule.head is None else rule.head for rule in self])

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return np.array([rule.label or 0 for rule in self])

    @cached_property
    def phrases(self) -> "PhraseBook":
        from khichdi.rules.phrase_book import PhraseBook  # here, so that a model with no rules pays nothing

        return PhraseBook(self)
