"""The phrases of a model's word rules, each found by the version of the text rules that it was added with."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from khichdi.rules.matches import Matches, joined
from khichdi.rules.phrases import Phrases
from khichdi.rules.rule import PhraseWords, Rule
from khichdi.text import switches_of
from khichdi.text.tokens import tokenize_all


class PhraseBook:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.parts: list[tuple[Phrases, NDArray[np.int64]]] = []  # each with the numbers of its phrases' rules
        for text_rules in sorted({rule.text_rules for rule in rules}):
            spellings = _spellings(rules, text_rules)
            if spellings:
                numbers = [number for number, _ in spellings]
                by_sound = [rules[number].across_scripts for number in numbers]
                phrases = Phrases([words for _, words in spellings], by_sound, text_rules)
                self.parts.append((phrases, np.array(numbers)))
        self._has_one_spelling_a_rule = len(self.parts) == 1 and np.array_equal(self.parts[0][1], range(len(rules)))

    def find(self, texts: Sequence[str]) -> Matches:
        """A match's phrase is its rule's number."""
        found = []
        for phrases, numbers in self.parts:
            matches = phrases.find(texts)
            found.append(matches._replace(phrases=numbers[matches.phrases]))
        if self._has_one_spelling_a_rule:
            return found[0]
        return joined(found).tidied()  # both spellings of a phrase may match in one place


def _spellings(rules: Sequence[Rule], text_rules: int) -> list[tuple[int, PhraseWords]]:
    """For the rules that have this version: a rule's number, and the words of one of its distinct spellings."""
    phrases = []
    for number, rule in enumerate(rules):
        if rule.text_rules == text_rules:
            phrases.append((number, rule.phrase))
            if switches_of(text_rules).splits_names:  # capitals part words, and YouTube must find youtube too
                phrases.append((number, rule.phrase.lower()))
    tokenised = tokenize_all([phrase for _, phrase in phrases], text_rules=text_rules)
    spellings = [(number, tuple(words)) for (number, _), words in zip(phrases, tokenised, strict=True) if words]
    return list(dict.fromkeys(spellings))
