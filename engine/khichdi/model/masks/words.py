"""The parts of a text that may be starred: its words, and the runs of tokens that may be one word in disguise."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from khichdi.text.readings import readings_of
from khichdi.text.scanner import scan
from khichdi.text.scans import Kind, Scan

_LEAST_GAIN = 0.5  # the log-odds by which a disguised word outscores its pieces


class Span(NamedTuple):
    start: int
    end: int


class Candidates(NamedTuple):
    words: list[Span]
    runs: dict[Span, list[Span]]  # such as m@darch0d, each with its tokens
    written: dict[Span, str]  # for the words and the runs

    @classmethod
    def of(cls, text: str, text_rules: int) -> Self:
        found = scan([text], text_rules)
        tokens = [Span(*span) for span in found.spans.tolist()]
        runs = {
            Span(tokens[first].start, tokens[last].end): tokens[first : last + 1]
            for first, last in readings_of(found, text_rules).runs.tolist()
            if first < last
        }
        words = _words_in(found)
        return cls(words, runs, written={span: text[span.start : span.end] for span in (*words, *runs)})

    def disguised_words(self, odds: Mapping[Span, float]) -> list[Span]:
        """The runs that say more than any of their tokens. Of those that overlap, only the worst counts."""
        chosen: list[Span] = []
        taken: set[Span] = set()
        for run in sorted(self.runs, key=lambda run: -odds[run]):
            tokens = self.runs[run]
            says_more = all(odds[run] >= odds[token] + _LEAST_GAIN for token in tokens if token in odds)
            if says_more and taken.isdisjoint(tokens):
                chosen.append(run)
                taken.update(tokens)
        return chosen


def words_of(text: str, text_rules: int) -> list[Span]:
    return _words_in(scan([text], text_rules))


def _words_in(found: Scan) -> list[Span]:
    return [Span(*span) for span in found.spans[found.kinds != Kind.PUNCTUATION].tolist()]
