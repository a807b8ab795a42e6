"""The character n-grams of words. Those that start at one place form a chain, in which each is a prefix of the next.

A model's row for an n-gram holds its prefixes too, and most n-grams are known. So only each chain's longest is hashed,
for all places side by side, and a shorter one's hash is worked back from that.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.features import GRAM_SEED, SOUND_SEED, WHOLE_SEED, View, extended, shortened, whole
from khichdi.linear.index import ABSENT, AHEAD, Index, row_of
from khichdi.text.words import SPACE, Words
from khichdi_kernels.compiling import helper, text_kernel
from khichdi_kernels.memory import prefetch

_LONGEST_WORD = 30
_MOST_PLACES = _LONGEST_WORD + 2  # of one form of a word: a space marks each end
_SHORTEST_SOUND, _LONGEST_SOUND = 3, 5  # of the n-grams of a word's second form


class Chains(NamedTuple):
    """One for each place in a line that holds both forms of each word. A whole second form is a chain too."""

    line: NDArray[np.uint32]  # the code points
    keys: NDArray[np.uint64]  # of the longest n-gram
    sizes: NDArray[np.uint8]  # its characters; zero where the key needs none from the line
    counts: NDArray[np.uint8]  # the chain's n-grams, which may be none
    offsets: NDArray[np.int64]  # (words + 1,)


class Grams(NamedTuple):
    keys: NDArray[np.uint64]
    depths: NDArray[np.uint8]  # how many of the n-grams just before each one are prefixes that its row holds
    offsets: NDArray[np.int64]  # (words + 1,)


class Known(NamedTuple):
    """The rows that stand for all the known n-grams of some words."""

    rows: NDArray[np.int32]  # some are ABSENT
    unknown: NDArray[np.uint8]  # for each, how many n-grams it fails to stand for
    offsets: NDArray[np.int64]  # (words + 1,)


def grams_of(firsts: Words, view: View) -> Grams:
    """Every n-gram of each word."""
    chains = _chains_of(firsts, view)
    count = int(chains.counts.sum())
    grams = Grams(np.empty(count, np.uint64), np.empty(count, np.uint8), np.zeros_like(chains.offsets))
    _unchain(chains, grams)
    return grams if view.rules.rows_hold_prefixes else grams._replace(depths=np.zeros(count, np.uint8))


def known_grams(firsts: Words, view: View, index: Index) -> Known:
    if not view.rules.rows_hold_prefixes:
        keys, _, offsets = grams_of(firsts, view)
        return Known(rows := index.find(keys), (rows == ABSENT).view(np.uint8), offsets)
    chains = _chains_of(firsts, view)
    known = Known(index.find(chains.keys), np.zeros(len(chains.keys), np.uint8), chains.offsets)
    _back_off(chains, index.slots, index.mask, known, np.empty(len(chains.keys) + 1, np.uint32))
    return known


def _chains_of(firsts: Words, view: View) -> Chains:
    most = (2 * len(firsts.starts) + 1) * _MOST_PLACES  # only the used part takes memory
    line, keys = np.empty(most, np.uint32), np.empty(most, np.uint64)
    sizes, counts = np.empty((2, most), np.uint8)
    offsets = np.zeros(len(firsts.starts) + 1, np.int64)
    _chain(*firsts, *view.second(firsts), view.longest_gram, Chains(line, keys, sizes, counts, offsets))
    return Chains(line, keys[: offsets[-1]], sizes, counts[: offsets[-1]], offsets)


@text_kernel
def _chain(
    characters: NDArray, starts: NDArray, seconds: NDArray, second_starts: NDArray, longest: int, chains: Chains
) -> None:
    end, keys, sizes = 0, chains.keys, chains.sizes
    for word in range(len(starts)):
        first, second = end, second_starts[word]
        end = _lay_out(characters, starts[word], GRAM_SEED, 1, longest, chains, end)
        chains.counts[first] -= 1  # a space alone says nothing
        sizes[first] *= chains.counts[first] > 0
        if seconds[second] != SPACE:
            end = _lay_out(seconds, second, SOUND_SEED, _SHORTEST_SOUND, _LONGEST_SOUND, chains, end)
            # No n-gram starts at the closing space, so the whole form takes that place.
            keys[end - 1], chains.counts[end - 1] = whole(WHOLE_SEED, seconds, second), 1
        chains.offsets[word + 1] = end
    for step in range(min(max(longest, _LONGEST_SOUND), _MOST_PLACES)):
        ahead = chains.line[step:]
        for at in range(end):  # with no branch, so that the compiler turns it into vector code
            key, longer = keys[at], extended(keys[at], ahead[at])
            keys[at] = longer if sizes[at] > step else key


@helper
def _lay_out(
    characters: NDArray, start: int, seed: np.uint64, shortest: int, longest: int, chains: Chains, first: int
) -> int:
    """Append a form of a word, with the seed as each key. Returns the line's new end."""
    last, code = first, np.uint32(SPACE)
    while True:
        at = np.uint64(last)
        chains.line[at], chains.keys[at], chains.sizes[at] = code, seed, min(longest, _MOST_PLACES)
        chains.counts[at] = min(longest, _MOST_PLACES) - shortest + 1
        if last > first and (code == SPACE or last - first > _LONGEST_WORD):
            break
        last, code = last + 1, characters[np.uint64(start + last - first)]
    for size in range(1, min(longest, last - first + 1) + 1):  # near the end, less is left
        at, has_any = np.uint64(last + 1 - size), size >= max(shortest, 2)
        chains.sizes[at], chains.counts[at] = size * has_any, (size - shortest + 1) * has_any
    return last + 1


@text_kernel
def _unchain(chains: Chains, grams: Grams) -> None:
    count = 0
    for word in range(1, len(chains.offsets)):
        for at in range(chains.offsets[word - 1], chains.offsets[word]):
            key, own, last = chains.keys[at], int(chains.counts[at]), at + int(chains.sizes[at]) - 1
            for back in range(own):
                place = np.uint64(count + own - 1 - back)
                grams.keys[place], grams.depths[place] = key, own - 1 - back
                key = shortened(key, chains.line[np.uint64(last - back)])
            count += own
        grams.offsets[word] = count


@text_kernel
def _back_off(chains: Chains, slots: NDArray, mask: np.uint64, known: Known, pending: NDArray) -> None:
    """Where a chain has no row yet, try ever shorter n-grams. It goes in rounds, so that lookups can overlap."""
    keys, count, tried = chains.keys, 0, 0
    for at in range(len(keys)):
        pending[np.uint64(count)] = at
        count += (known.rows[at] == ABSENT) & (chains.counts[at] > 0)
    while count:
        absent, count, tried = count, 0, tried + 1
        for at in range(absent):
            chain = pending[at]
            known.unknown[chain], last = tried, int(chain) + int(chains.sizes[chain]) - tried
            keys[chain] = shortened(keys[chain], chains.line[np.uint64(last)])
            pending[np.uint64(count)] = chain
            count += int(chains.counts[chain] > tried)
        shorter, count = count, 0
        for at in range(shorter):
            prefetch(slots, np.intp(keys[pending[np.uint64(min(at + AHEAD, shorter - 1))]] & mask))
            chain = pending[np.uint64(count)] = pending[at]
            known.rows[chain] = row = row_of(keys[chain], slots, mask)
            count += int(row == ABSENT)
