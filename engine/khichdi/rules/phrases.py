"""Finding many phrases in many texts: whole words in a row, through disguises, and by sound if asked.

Every form of a text's words, and its sound, is looked up among the phrases' words. The matches then grow a word at a
time, along a tree of the phrases' beginnings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import batches_of
from khichdi.linear.features import term_keys
from khichdi.linear.index import ABSENT, AHEAD, Index, numbered
from khichdi.rules.forms import SOUNDLESS, Forms, forms_of, keys_and_sieve
from khichdi.text import LATEST_TEXT_RULES, switches_of
from khichdi.text.readings import Readings, with_readings
from khichdi.text.scanner import Kind, Scan
from khichdi.text.sounds import keys_of
from khichdi.text.tokens import tokenize_all
from khichdi.text.words import Words
from khichdi_kernels.compiling import text_kernel
from khichdi_kernels.memory import prefetch

_ROOT = 0
_RECENT_WORDS = 2**18
_SLOT_MASK, _ROW_MASK = np.uint64(_RECENT_WORDS - 1), np.uint64(2**24 - 1)


class Matches(NamedTuple):
    """In the order of their texts and starts, the longest first."""

    rows: NDArray[np.int64]
    starts: NDArray[np.int64]  # in the row's text
    ends: NDArray[np.int64]
    phrases: NDArray[np.int64]

    def followed_by(self, *others: "Matches") -> "Matches":
        return Matches(*map(np.concatenate, zip(self, *others, strict=True))) if others else self

    def some(self, which: NDArray | slice) -> "Matches":
        return Matches(*(each[which] for each in self))


_NONE = Matches(*np.zeros((4, 0), np.int64))


class _Lookup:
    """From a hash to any number of values."""

    def __init__(self, keys: NDArray[np.uint64], values: NDArray) -> None:
        order = np.argsort(keys)
        distinct, starts = np.unique(keys[order], return_index=True)
        self._index, self._starts, self._values = Index(distinct), np.append(starts, len(keys)), values[order]

    def find(self, keys: NDArray[np.uint64]) -> tuple[NDArray, NDArray]:
        """For each value found, the number of its key, and the value."""
        return self._values_in(self._index.find(keys))

    def _values_in(self, rows: NDArray[np.int32]) -> tuple[NDArray, NDArray]:
        rows = rows[known := (rows != ABSENT).nonzero()[0]]
        if len(self._values) < len(self._starts):  # one for each key
            return known, self._values[rows]
        owners, places = _ranges(self._starts[rows], self._starts[rows + 1])
        return known[owners], self._values[places]


class _SoundLookup(_Lookup):
    """From a word's sound. A sound key is dear and most words recur, so it remembers the answers for recent words."""

    def __init__(self, words: Words, values: NDArray) -> None:
        super().__init__(_sounds(words), values)
        # A slot holds the upper bits of a word's hash and its row + 1. That is one write, so threads need no lock.
        self.recent = np.zeros(_RECENT_WORDS, np.uint64)

    def find_words(self, words: Words, keys: NDArray[np.uint64]) -> tuple[NDArray, NDArray]:
        """keys: the words' hashes."""
        rows, new = np.empty(len(keys), np.int32), np.empty(len(keys) + 1, np.int64)
        if len(new := new[: _recall(self.recent, keys, words.starts, rows, new)]):
            numbers, firsts = numbered(keys := keys[new])
            rows[new] = found = self._index.find(_sounds(words.some(new[firsts])))[numbers]
            self.recent[(keys & _SLOT_MASK).view(np.int64)] = keys & ~_ROW_MASK | (found + 1).astype(np.uint64)
        return self._values_in(rows)


class Phrases:
    def __init__(
        self, phrases: Sequence[Sequence[str]], by_sound: Sequence[bool], text_rules: int = LATEST_TEXT_RULES
    ) -> None:
        """Each phrase is one or more tokens, by this version of the text rules."""
        self._text_rules = text_rules
        words, steps, ends = dict[tuple[str, bool], int](), dict[tuple[int, int], int](), []
        for tokens, is_heard in zip(phrases, by_sound, strict=True):
            node = _ROOT
            for token in tokens:
                node = steps.setdefault((node, words.setdefault((token, is_heard), len(words))), len(steps) + 1)
            ends.append(node)
        self._longest = max(map(len, phrases))
        self._steps = _Lookup(_paired(*np.transpose(list(steps))), np.arange(1, len(steps) + 1))
        self._ends = _Lookup(_paired(np.array(ends), _ROOT), np.arange(len(ends)))
        written, numbers = Words.of([token for token, _ in words]), np.arange(len(words))
        heard = np.flatnonzero([is_heard for _, is_heard in words])
        keys, self._sieve = keys_and_sieve(written)
        self._written = _Lookup(keys.ravel(), np.tile(numbers, 2))
        self.heard = _SoundLookup(written.some(heard), heard) if len(heard) else None
        self._sieve |= len(heard) > 0  # letters say too little of a sound

    def find(self, texts: Sequence[str]) -> Matches:
        """Given a `Batch`, this shares the scan with the model, and so costs little."""
        parts, done = [], 0
        for batch in batches_of(texts):
            parts.append(self._find(*with_readings(batch, self._text_rules), done))
            done += len(batch)
        return Matches.followed_by(*parts)

    def _find(self, found: Scan, readings: Readings, first_row: int) -> Matches:
        forms = forms_of(found, readings, self._sieve)
        places, words = self._look_up(forms, found, readings)
        if not len(places):
            return _NONE
        firsts, lasts, phrases = self._chains(found, forms.firsts[places], forms.lasts[places], words)
        longest = (lasts - firsts).max(initial=0)
        firsts, shorter_by, phrases = _in_order(firsts, longest - (lasts - firsts), phrases)
        rows = first_row - 1 + found.offsets.searchsorted(firsts, "right")
        spans = found.spans[firsts, 0], found.spans[firsts + longest - shorter_by, 1]
        return Matches(rows, spans[0].astype(np.int64), spans[1].astype(np.int64), phrases)

    def _look_up(self, forms: Forms, found: Scan, readings: Readings) -> tuple[NDArray, NDArray]:
        """For each hit, the form's number and our word's."""
        places, words = self._written.find(forms.keys)
        if not self.heard:
            return places, words
        spoken = Words(np.concatenate([found.characters, readings.characters]), forms.starts)
        more_places, more_words = self.heard.find_words(spoken, forms.keys)
        return np.append(places, more_places), np.append(words, more_words)

    def _chains(self, found: Scan, firsts: NDArray, lasts: NDArray, words: NDArray) -> Sequence[NDArray]:
        """From our words' places to each match's first token, last token and phrase. Punctuation may stand between."""
        if self._longest == 1:
            places, phrases = self._ends.find(_paired(words + 1, _ROOT))  # the nodes were numbered as the words were
            return firsts[places], lasts[places], phrases
        firsts, lengths, words = _in_order(firsts, lasts - firsts, words)
        lasts = firsts + lengths
        places, openings, nodes, matches = np.arange(len(words)), firsts, np.full(len(words), _ROOT), []
        for length in range(1, self._longest + 1):
            kept, nodes = self._steps.find(_paired(nodes, words[places]))
            places, openings = places[kept], openings[kept]
            whole, phrases = self._ends.find(_paired(nodes, _ROOT))
            matches.append([openings[whole], lasts[places[whole]], phrases])
            if length == self._longest or not len(places):
                break
            kept, places = _ranges(*_next_places(found, firsts, lasts[places]))
            openings, nodes = openings[kept], nodes[kept]
        return list(np.hstack(matches))


class PhraseBook:
    """Phrases as users wrote them, each found by its own version of the text rules."""

    def __init__(self, phrases: Sequence[str], by_sound: Sequence[bool], versions: Sequence[int]) -> None:
        self.parts: list[tuple[Phrases, NDArray[np.int64]]] = []  # each with its phrases' numbers in the book
        for version in sorted(set(versions)):
            numbers = [number for number, text_rules in enumerate(versions) if text_rules == version]
            # Capitals part words, and a rule on YouTube must find youtube too.
            recased = str.lower if switches_of(version).splits_names else str
            spellings = [spelling for at in numbers for spelling in (phrases[at], recased(phrases[at]))]
            words = map(tuple, tokenize_all(spellings, text_rules=version))
            entries = dict.fromkeys(zip(np.repeat(numbers, 2).tolist(), words, strict=True))
            if kept := [(number, tokens) for number, tokens in entries if tokens]:
                part = Phrases([tokens for _, tokens in kept], [by_sound[number] for number, _ in kept], version)
                self.parts.append((part, np.array([number for number, _ in kept])))
        self._is_simple = len(self.parts) == 1 and np.array_equal(self.parts[0][1], range(len(phrases)))

    def find(self, texts: Sequence[str]) -> Matches:
        found = []
        for part, numbers in self.parts:
            matches = part.find(texts)
            found.append(matches._replace(phrases=numbers[matches.phrases]))
        return found[0] if self._is_simple else _tidied(_NONE.followed_by(*found))


def _tidied(matches: Matches) -> Matches:
    """In their order, and each once: both spellings of a phrase may match in one place."""
    if len(matches.rows) < 2:
        return matches
    columns = np.array(matches)[:, np.lexsort((matches.phrases, -matches.ends, matches.starts, matches.rows))]
    is_new = np.append(True, (columns[:, 1:] != columns[:, :-1]).any(0))
    return Matches(*columns[:, is_new])


def _next_places(found: Scan, firsts: NDArray, lasts: NDArray) -> tuple[NDArray, NDArray]:
    """For each of these last tokens, the range of `firsts` with which its text's next word may start."""
    tokens = np.append((found.kinds != Kind.PUNCTUATION.value).nonzero()[0], len(found.kinds))
    # A disguised word may open with a symbol, and so before the next token that is no punctuation.
    ends = np.minimum(
        tokens[tokens.searchsorted(lasts, "right")] + 1, found.offsets[found.offsets.searchsorted(lasts, "right")]
    )
    return firsts.searchsorted(lasts, "right"), firsts.searchsorted(ends)


def _sounds(words: Words) -> NDArray[np.uint64]:
    return term_keys(keys_of(words, keep_others=True))


def _in_order(*columns: NDArray) -> tuple[NDArray, ...]:
    """Sorted, and each row once: several forms of a word may give the same match."""
    shape = [int(each.max(initial=0)) + 1 for each in columns]
    (rows := np.ravel_multi_index(columns, shape)).sort()
    return np.unravel_index(np.concatenate([rows[:1], rows[1:][rows[1:] != rows[:-1]]]), shape)


def _paired(firsts: NDArray, seconds: NDArray | int) -> NDArray[np.uint64]:
    """A hash of two numbers."""
    mixed = ((firsts << 32) + seconds + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ mixed >> np.uint64(32)


def _ranges(starts: NDArray, ends: NDArray) -> tuple[NDArray, NDArray]:
    """For each number in any of these ranges: which range, and the number."""
    owners = np.arange(len(starts)).repeat(ends - starts)
    return owners, np.arange(len(owners)) + (ends - (ends - starts).cumsum())[owners]


@text_kernel
def _recall(recent: NDArray, keys: NDArray, starts: NDArray, rows: NDArray, new: NDArray) -> int:
    """Fill `rows`. Those that are not remembered are listed in `new`, and counted."""
    count = 0
    for at, key in enumerate(keys):
        prefetch(recent, np.intp(keys[np.uint64(min(at + AHEAD, len(keys) - 1))] & _SLOT_MASK))
        entry = key & ~_ROW_MASK if starts[at] == SOUNDLESS else recent[key & _SLOT_MASK]
        rows[at], new[np.uint64(count)] = np.int32(entry & _ROW_MASK) - 1, at
        count += entry ^ key > _ROW_MASK
    return count
