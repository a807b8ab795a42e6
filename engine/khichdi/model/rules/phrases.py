"""Finding many phrases in many texts: whole words in a row, through disguises, and by sound if asked.

A text's words have several forms: as written, as each disguise would be read, and as they sound. Every form is looked
up among the phrases' words. The matches then grow a word at a time, along a tree of the phrases' beginnings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import batches_of
from khichdi.linear.features import term_keys
from khichdi.linear.index import ABSENT, Index, numbered
from khichdi.model.rules import TEXT_RULES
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
        self._longest = max(map(len, phrases))
        self._steps = _Lookup(_paired(*np.transpose(list(steps))), np.arange(1, len(steps) + 1))
        self._ends = _Lookup(_paired(np.array(ends), _ROOT), np.arange(len(ends)))
        written, numbers = Words.of([token for token, _ in words]), np.arange(len(words))
        heard = np.flatnonzero([is_heard for _, is_heard in words])
        self._written = _Lookup(term_keys(written), numbers)
        self._loose = _Lookup(term_keys(_loosened(written)), numbers)
        self._heard = _Lookup(_sounds(written.some(heard)), heard) if len(heard) else None

    def find(self, texts: Sequence[str]) -> Matches:
        """Given a `Batch`, this shares the scan with the model, and so costs little."""
        parts, done = [], 0
        for batch in batches_of(texts):
            parts.append(self._find(scan(batch, TEXT_RULES), done))
            done += len(batch)
        return Matches.followed_by(*parts)

    def _find(self, found: Scan, first_row: int) -> Matches:
        if not (places := self._words_in(found)).size:
            return _NONE
        firsts, lasts, phrases = self._chains(found, *places)
        rows = first_row + found.offsets.searchsorted(firsts, "right") - 1
        matches = np.stack([rows, found.spans[firsts, 0], found.spans[lasts, 1], phrases])
        return Matches(*_distinct(matches[:, np.lexsort((phrases, -lasts, firsts))]))

    def _words_in(self, found: Scan) -> NDArray:
        """(3, places of our words), in order: the first token, the last, and the word's number."""
        characters, starts, runs = readings_of(found)
        # The scanner keeps one copy of a stretched letter, where the word may have two.
        is_loose = (found.stretches > 0) | (found.kinds == Kind.EMOJI.value)
        tokens, words = self._look_up(found.words, is_loose)
        readings, read_words = self._look_up(Words(characters, starts), is_loose[runs[:, 0]])
        places = np.hstack([[tokens, tokens, words], [*runs[readings].T, read_words]])
        return _distinct(places[:, np.lexsort(places[::-1])]) if places.size else places

    def _look_up(self, forms: Words, is_loose: NDArray[np.bool_]) -> NDArray:
        """(2, hits): the form's number, and our word's."""
        keys = term_keys(forms)
        hits = [self._written.find(keys)]
        if len(loose := is_loose.nonzero()[0]):
            places, words = self._loose.find(term_keys(_loosened(forms.some(loose))))
            hits.append((loose[places], words))
        if self._heard:  # a sound key is dear, so each distinct form gets it once
            numbers, firsts = numbered(keys)
            hits.append(self._heard.find(_sounds(forms.some(firsts))[numbers]))
        return np.hstack(hits)

    def _chains(self, found: Scan, firsts: NDArray, lasts: NDArray, words: NDArray) -> NDArray:
        """(3, matches): the first token, the last, and the phrase. Punctuation may stand between words."""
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
        return np.hstack(matches)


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


def _distinct(columns: NDArray) -> NDArray:
    """Of sorted columns. Several forms of a word may give the same match."""
    return columns[:, np.diff(columns, prepend=-1).any(0)]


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
