"""Finding many phrases in many texts: whole words in a row, through disguises, and by sound if asked.

Every form of a text's words, and its sound, is looked up among the phrases' words. The matches then grow a word at a
time, along a tree of the phrases' beginnings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import batches_of
from khichdi.rules.forms import forms_of, keys_and_sieve
from khichdi.rules.lookup import Lookup, SoundLookup, numbers_in_ranges
from khichdi.rules.matches import NO_MATCHES, Matches, joined
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.readings import Readings, with_readings
from khichdi.text.scans import Kind, Scan
from khichdi.text.words import Words

_ROOT = 0
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class _TokenRuns(NamedTuple):
    """Where some of our words, or of our phrases, stand in a scan."""

    firsts: NDArray[np.int64]  # the first token of each
    lasts: NDArray[np.int64]
    numbers: NDArray[np.int64]  # of the word or the phrase


class Phrases:
    def __init__(
        self, phrases: Sequence[Sequence[str]], by_sound: Sequence[bool], text_rules: int = LATEST_TEXT_RULES
    ) -> None:
        """Each phrase is one or more tokens, by this version of the text rules."""
        self._text_rules = text_rules
        self._longest = max(map(len, phrases))

        words: dict[tuple[str, bool], int] = {}  # their numbers, by the token and whether it matches by sound
        children: dict[tuple[int, int], int] = {}  # the tree's nodes, by their parent and their word
        last_nodes = []
        for tokens, is_heard in zip(phrases, by_sound, strict=True):
            node = _ROOT
            for token in tokens:
                word = words.setdefault((token, is_heard), len(words))
                node = children.setdefault((node, word), len(children) + 1)
            last_nodes.append(node)
        parents, child_words = np.transpose(list(children))
        self._children = Lookup(_paired(parents, child_words), np.arange(1, len(children) + 1))
        self._phrases_by_node = Lookup(_paired(np.array(last_nodes), _ROOT), np.arange(len(phrases)))

        written = Words.of([token for token, _ in words])
        keys, self._sieve = keys_and_sieve(written)
        self._written = Lookup(keys.ravel(), np.tile(np.arange(len(words)), 2))
        heard = np.flatnonzero([is_heard for _, is_heard in words])
        self.heard = SoundLookup(written.some(heard), heard) if len(heard) else None
        if self.heard:
            self._sieve.fill(True)  # letters say too little of a sound

    def find(self, texts: Sequence[str]) -> Matches:
        """Given a `Batch`, this shares the scan with the model, and so costs little."""
        parts = []
        done = 0
        for batch in batches_of(texts):
            found, readings = with_readings(batch, self._text_rules)
            parts.append(self._find(found, readings, first_row=done))
            done += len(batch)
        return joined(parts)

    def _find(self, found: Scan, readings: Readings, *, first_row: int) -> Matches:
        words = self._find_words(found, readings)
        if not len(words.numbers):
            return NO_MATCHES
        runs = self._find_phrases(found, words)
        lengths = runs.lasts - runs.firsts
        longest = lengths.max(initial=0)
        firsts, shorter_by, phrases = _in_order(runs.firsts, longest - lengths, runs.numbers)
        lasts = firsts + longest - shorter_by
        return Matches(
            rows=first_row - 1 + found.offsets.searchsorted(firsts, "right"),
            starts=found.spans[firsts, 0].astype(np.int64),
            ends=found.spans[lasts, 1].astype(np.int64),
            phrases=phrases,
        )

    def _find_words(self, found: Scan, readings: Readings) -> _TokenRuns:
        forms = forms_of(found, readings, self._sieve)
        places, words = self._written.find(forms.keys)
        if self.heard:
            spoken = Words(np.concatenate([found.characters, readings.characters]), forms.starts)
            heard_places, heard_words = self.heard.find_words(spoken, forms.keys)
            places = np.append(places, heard_places)
            words = np.append(words, heard_words)
        return _TokenRuns(forms.firsts[places], forms.lasts[places], words)

    def _find_phrases(self, found: Scan, words: _TokenRuns) -> _TokenRuns:
        """Punctuation may stand between a phrase's words."""
        if self._longest == 1:
            nodes = words.numbers + 1  # they were numbered as the words were
            places, phrases = self._phrases_by_node.find(_paired(nodes, _ROOT))
            return _TokenRuns(words.firsts[places], words.lasts[places], phrases)
        firsts, lengths, numbers = _in_order(words.firsts, words.lasts - words.firsts, words.numbers)
        lasts = firsts + lengths

        # For each match that is growing: its first token, its node, and the place among `words` of its next word.
        openings = firsts
        nodes = np.full(len(numbers), _ROOT)
        places = np.arange(len(numbers))
        matches = []
        for length in range(1, self._longest + 1):
            kept, nodes = self._children.find(_paired(nodes, numbers[places]))
            places, openings = places[kept], openings[kept]
            complete, phrases = self._phrases_by_node.find(_paired(nodes, _ROOT))
            matches.append([openings[complete], lasts[places[complete]], phrases])
            if length == self._longest or not len(places):
                break
            kept, places = numbers_in_ranges(*_next_places(found, firsts, lasts[places]))
            openings, nodes = openings[kept], nodes[kept]
        return _TokenRuns(*np.hstack(matches))


def _next_places(found: Scan, firsts: NDArray, lasts: NDArray) -> tuple[NDArray, NDArray]:
    """For each of these last tokens, the range of `firsts` with which its text's next word may start."""
    word_tokens = np.append((found.kinds != Kind.PUNCTUATION.value).nonzero()[0], len(found.kinds))
    next_words = word_tokens[word_tokens.searchsorted(lasts, "right")]
    text_ends = found.offsets[found.offsets.searchsorted(lasts, "right")]
    # A disguised word may open with a symbol, and so before the next token that is no punctuation.
    return firsts.searchsorted(lasts, "right"), firsts.searchsorted(np.minimum(next_words + 1, text_ends))


def _in_order(*columns: NDArray) -> tuple[NDArray, ...]:
    """Sorted, and each row once: several forms of a word may give the same match."""
    shape = [int(column.max(initial=0)) + 1 for column in columns]
    rows = np.ravel_multi_index(columns, shape)  # each as one number
    rows.sort()
    is_new = rows[1:] != rows[:-1]
    return np.unravel_index(np.concatenate([rows[:1], rows[1:][is_new]]), shape)


def _paired(firsts: NDArray, seconds: NDArray | int) -> NDArray[np.uint64]:
    """A hash of two numbers."""
    mixed = ((firsts << 32) + seconds + 1).astype(np.uint64) * _MULTIPLIER
    return mixed ^ (mixed >> np.uint64(32))
