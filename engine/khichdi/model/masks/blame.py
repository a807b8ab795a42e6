"""The words to blame where none is abusive by itself, as in a threat: those whose removal lowers the odds most."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from khichdi.model.masks.judge import Judge
from khichdi.model.masks.words import Span, words_of

_PASSAGE_WORDS = 16  # leaving each word out costs the square of the length
_MOST_SLOW_PASSAGES = 8
Places = list[Span]  # of one word, in one passage


class _Passage(NamedTuple):
    whole: str
    words: Sequence[Span]

    def places(self) -> list[Places]:
        """A linear model counts a word once, so to remove one copy would change nothing."""
        by_word = defaultdict(list)
        for word in self.words:
            by_word[self.whole[word.start : word.end].casefold()].append(word)
        return list(by_word.values())

    def without(self, places: Sequence[Span] = ()) -> str:
        starts = [self.words[0].start, *(word.end for word in places)]
        ends = [*(word.start for word in places), self.words[-1].end]
        return " ".join(self.whole[start:end] for start, end in zip(starts, ends, strict=True))


def most_to_blame(judge: Judge, texts: Sequence[str]) -> list[list[Places]]:
    """For each text, the words that add to its harm, the worst first."""
    by_text = [_passages(text, judge.text_rules) for text in texts]
    verdicts = judge.verdicts_on_parts([[passage.without() for passage in passages] for passages in by_text])
    if judge.is_slow:
        for passages in by_text:
            passages.sort(key=lambda passage: -verdicts[passage.without()].odds)
            del passages[_MOST_SLOW_PASSAGES:]
    trials = [passage.without(places) for passages in by_text for passage in passages for places in passage.places()]
    verdicts |= judge.verdicts(trials)

    def blame(passage: _Passage, places: Places) -> float:
        """The fall in log-odds, which counts for less in a passage that is likely harmless."""
        odds = verdicts[passage.without()].odds
        probability = np.exp(-np.logaddexp(0, -odds))
        return probability * (odds - verdicts[passage.without(places)].odds)

    ranked = []
    for passages in by_text:
        blames = [(blame(passage, places), places) for passage in passages for places in passage.places()]
        ranked.append([places for amount, places in sorted(blames, reverse=True) if amount > 0])
    return ranked


def _passages(text: str, text_rules: int) -> list[_Passage]:
    """Of about equal length."""
    words = words_of(text, text_rules)
    count = ceil(len(words) / _PASSAGE_WORDS)
    return [_Passage(text, words[at * len(words) // count : (at + 1) * len(words) // count]) for at in range(count)]
