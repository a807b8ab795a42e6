"""Finding many phrases in many texts: whole words in a row, through disguises, and by sound if asked.

A text's words have several forms: as written, as each disguise would be read, and as they sound. Every form is looked
up among the phrases' words. The matches then grow a word at a time, along a tree of the phrases' beginnings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import in_batches
from khichdi.linear.features import term_keys
from khichdi.linear.index import ABSENT, Index, numbered
from khichdi.model.rules import TEXT_RULES
from khichdi.model.rules.sieve import Sieve
from khichdi.text.readings import readings_of
from khichdi.text.scanner import Kind, Scan, scan
from khichdi.text.sounds import keys_of
from khichdi.text.words import SPACE, Words
from khichdi_kernels.compiling import text_kernel

_SKIN_TONES = 0x1F3FB, 0x1F3FF
_ROOT = 0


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
        rows = self._index.find(keys)
        rows = rows[known := np.flatnonzero(rows != ABSENT)]
        owners, places = _ranges(self._starts[rows], self._starts[rows + 1])
        return known[owners], self._values[places]


class Phrases:
    def __init__(self, phrases: Sequence[Sequence[str]], by_sound: Sequence[bool]) -> None:
        """Each phrase is one or more tokens."""
        words, steps, ends = dict[tuple[str, bool], int](), dict[tuple[int, int], int](), []
        for tokens, is_heard in zip(phrases, by_sound, strict=True):
            node = _ROOT
            for token in tokens:
                node = steps.setdefault((node, words.setdefault((token, is_heard), len(words))), len(steps) + 1)
            ends.append(node)
        self._steps = _Lookup(_paired(*np.transpose(list(steps))), np.arange(1, len(steps) + 1))
        self._ends = _Lookup(_paired(np.array(ends), _ROOT), np.arange(len(ends)))
        written, numbers = Words.of([token for token, _ in words]), np.arange(len(words))
        heard = np.flatnonzero([is_heard for _, is_heard in words])
        self._written = _Lookup(term_keys(written), numbers)
        self._loose = _Lookup(term_keys(_loosened(written)), numbers)
        self._heard = _Lookup(_sounds(written.some(heard)), heard) if len(heard) else None
        # Only a word's sound key tells whether it is one of those, so then every text is read.
        self._sieve = None if self._heard else Sieve([max(tokens, key=len) for tokens in phrases])

    def find(self, texts: Sequence[str]) -> Matches:
        rows = self._sieve.passing(texts) if self._sieve else np.arange(len(texts))
        parts, done = [], 0
        for batch in in_batches([texts[row] for row in rows.tolist()], len):
            parts.append(self._find(batch, rows[done : done + len(batch)]))
            done += len(batch)
        return Matches.followed_by(*parts) if parts else _NONE

    def _find(self, texts: Sequence[str], rows: NDArray) -> Matches:
        found = scan(texts, TEXT_RULES)
        firsts, lasts, phrases = self._chains(found, *self._words_in(found))
        rows = rows[found.offsets.searchsorted(firsts, "right") - 1]
        matches = np.stack([rows, found.spans[firsts, 0], found.spans[lasts, 1], phrases])
        matches = matches[:, np.lexsort((phrases, -lasts, firsts))]
        return Matches(*matches[:, np.diff(matches, prepend=-1).any(0)])  # several forms may give the same match

    def _words_in(self, found: Scan) -> tuple[NDArray, NDArray, NDArray]:
        """Each place of one of our words, in order: its first and last token, and the word's number."""
        characters, starts, runs = readings_of(found)
        tokens = np.flatnonzero(found.kinds != Kind.PUNCTUATION)
        firsts, lasts = np.concatenate([tokens, runs[:, 0]]), np.concatenate([tokens, runs[:, 1]])
        starts = np.concatenate([found.starts[tokens], len(found.characters) + starts])
        forms = Words(np.concatenate([found.characters, characters]), starts)
        # The scanner keeps one copy of a stretched letter, where the word may have two.
        loose = np.flatnonzero((found.stretches[firsts] > 0) | (found.kinds[firsts] == Kind.EMOJI))
        places, words = self._loose.find(term_keys(_loosened(forms.some(loose))))
        hits = [(loose[places], words), self._written.find(term_keys(forms))]
        hits += [self._heard.find(_sounds(forms))] if self._heard else []
        places, words = map(np.concatenate, zip(*hits, strict=True))
        places_and_words = np.stack([firsts[places], lasts[places], words])
        places_and_words = places_and_words[:, np.lexsort(places_and_words[::-1])]
        return tuple(places_and_words[:, np.diff(places_and_words, prepend=-1).any(0)])

    def _chains(self, found: Scan, firsts: NDArray, lasts: NDArray, words: NDArray) -> NDArray:
        """(3, matches): the first token, the last, and the phrase. Punctuation may stand between words."""
        tokens = np.append(np.flatnonzero(found.kinds != Kind.PUNCTUATION), len(found.kinds))
        follows = tokens[tokens.searchsorted(lasts, "right")]
        text_ends = found.offsets[found.offsets.searchsorted(firsts, "right")]
        # A disguised word may open with a symbol, and so before the next token that is no punctuation.
        nexts = firsts.searchsorted(lasts, "right"), firsts.searchsorted(np.minimum(follows + 1, text_ends))
        places, openings, nodes, matches = np.arange(len(words)), firsts, np.full(len(words), _ROOT), []
        while len(places):
            kept, nodes = self._steps.find(_paired(nodes, words[places]))
            places, openings = places[kept], openings[kept]
            whole, phrases = self._ends.find(_paired(nodes, _ROOT))
            matches.append(np.stack([openings[whole], lasts[places[whole]], phrases]))
            kept, places = _ranges(nexts[0][places], nexts[1][places])
            openings, nodes = openings[kept], nodes[kept]
        return np.hstack([np.zeros((3, 0), np.int64), *matches])


def _sounds(words: Words) -> NDArray[np.uint64]:
    """The hash of each word's sound key. A key is dear, so each distinct word gets it once."""
    numbers, firsts = numbered(term_keys(words))
    return term_keys(keys_of(words.some(firsts), keep_others=True))[numbers]


def _paired(firsts: NDArray, seconds: NDArray | int) -> NDArray[np.uint64]:
    """A hash of two numbers."""
    mixed = ((firsts << 32) + seconds + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ mixed >> np.uint64(32)


def _ranges(starts: NDArray, ends: NDArray) -> tuple[NDArray, NDArray]:
    """For each number in any of these ranges: which range, and the number."""
    owners = np.arange(len(starts)).repeat(ends - starts)
    return owners, np.arange(len(owners)) + (ends - (ends - starts).cumsum())[owners]


def _loosened(words: Words) -> Words:
    """With no letter twice in a row, and no skin tone."""
    kept, starts = np.empty_like(words.characters), np.empty_like(words.starts)
    return Words(kept[: _loosen(*words, kept, starts)], starts)


@text_kernel
def _loosen(characters: NDArray, starts: NDArray, kept: NDArray, new_starts: NDArray) -> int:
    count = 0
    for word, at in enumerate(starts):
        new_starts[word], before = count, 0
        while before != SPACE:
            kept[count] = code = characters[at]
            count += code != before and not _SKIN_TONES[0] <= code <= _SKIN_TONES[1]
            at, before = at + 1, code
    return count
