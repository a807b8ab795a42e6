"""The character n-grams of words. Those that start at one place form a chain, in which each is a prefix of the next.

A model's row for an n-gram holds its prefixes too, and most n-grams are known. So only each chain's longest is hashed,
for all places side by side, and a shorter one's hash is worked back from that.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.features import GRAM_SEED, SOUND_SEED, WHOLE_SEED, View, extended, shortened, word_key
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


class KnownGrams(NamedTuple):
    """The rows that stand for all the known n-grams of some words."""

    rows: NDArray[np.int32]  # some are ABSENT
    unknown: NDArray[np.uint8]  # for each, how many n-grams it fails to stand for
    offsets: NDArray[np.int64]  # (words + 1,)


def grams_of(firsts: Words, view: View) -> Grams:
    """Every n-gram of each word."""
    chains = _chains_of(firsts, view)
    count = int(chains.counts.sum())
    keys = np.empty(count, np.uint64)
    grams = Grams(keys, depths=np.empty(count, np.uint8), offsets=np.zeros_like(chains.offsets))
    _unchain(chains, grams)
    if not view.switches.rows_hold_prefixes:
        grams.depths.fill(0)
    return grams


def known_grams(firsts: Words, view: View, index: Index) -> KnownGrams:
    if not view.switches.rows_hold_prefixes:
        grams = grams_of(firsts, view)
        rows = index.find(grams.keys)
        return KnownGrams(rows, unknown=(rows == ABSENT).view(np.uint8), offsets=grams.offsets)
    chains = _chains_of(firsts, view)
    rows = index.find(chains.keys)
    known = KnownGrams(rows, unknown=np.zeros(len(rows), np.uint8), offsets=chains.offsets)
    pending = np.empty(len(rows) + 1, np.uint32)
    _back_off(chains, index.slots, index.mask, known, pending)
    return known


def _chains_of(firsts: Words, view: View) -> Chains:
    room = (2 * len(firsts.starts) + 1) * _MOST_PLACES  # only the used part takes memory
    chains = Chains(
        line=np.empty(room, np.uint32),
        keys=np.empty(room, np.uint64),
        sizes=np.empty(room, np.uint8),
        counts=np.empty(room, np.uint8),
        offsets=np.zeros(len(firsts.starts) + 1, np.int64),
    )
    _chain(*firsts, *view.second(firsts), view.longest_gram, chains)
    end = chains.offsets[-1]
    return chains._replace(keys=chains.keys[:end], counts=chains.counts[:end])


@text_kernel
def _chain(
    characters: NDArray, starts: NDArray, seconds: NDArray, second_starts: NDArray, longest: int, chains: Chains
) -> None:
    keys, sizes = chains.keys, chains.sizes
    end = 0
    for word in range(len(starts)):
        first = end
        second = second_starts[word]
        end = _lay_out(characters, starts[word], GRAM_SEED, 1, longest, chains, end)
        chains.counts[first] -= 1  # a space alone says nothing
        sizes[first] *= chains.counts[first] > 0
        if seconds[second] != SPACE:
            end = _lay_out(seconds, second, SOUND_SEED, _SHORTEST_SOUND, _LONGEST_SOUND, chains, end)
            # No n-gram starts at the closing space, so the whole form takes that place.
            keys[end - 1] = word_key(WHOLE_SEED, seconds, second)
            chains.counts[end - 1] = 1
        chains.offsets[word + 1] = end
    _hash_longest(chains, end, min(max(longest, _LONGEST_SOUND), _MOST_PLACES))


@helper
def _hash_longest(chains: Chains, end: int, longest: int) -> None:
    """Extend each seed by the characters of its chain's longest n-gram."""
    keys, sizes = chains.keys, chains.sizes
    for step in range(longest):
        ahead = chains.line[step:]
        for at in range(end):  # with no branch, so that the compiler turns it into vector code
            key = keys[at]
            longer = extended(key, ahead[at])
            keys[at] = longer if sizes[at] > step else key


@_hash_longest.in_python
def _hash_longest_in_numpy(chains: Chains, end: int, longest: int) -> None:
    for step in range(longest):
        longer = np.flatnonzero(chains.sizes[:end] > step)
        chains.keys[longer] = extended(chains.keys[longer], chains.line[longer + step])


@helper
def _lay_out(
    characters: NDArray, start: int, seed: np.uint64, shortest: int, longest: int, chains: Chains, first: int
) -> int:
    """Append a form of a word, with the seed as each key. Returns the line's new end."""
    last = first
    code = np.uint32(SPACE)
    while True:
        at = np.uint64(last)
        chains.line[at] = code
        chains.keys[at] = seed
        chains.sizes[at] = min(longest, _MOST_PLACES)
        chains.counts[at] = min(longest, _MOST_PLACES) - shortest + 1
        if last > first and (code == SPACE or last - first > _LONGEST_WORD):
            break
        code = characters[np.uint64(start + last - first)]
        last += 1
    for size in range(1, min(longest, last - first + 1) + 1):  # near the end, less is left
        at = np.uint64(last + 1 - size)
        has_any = size >= max(shortest, 2)
        chains.sizes[at] = size * has_any
        chains.counts[at] = (size - shortest + 1) * has_any
    return last + 1


@text_kernel
def _unchain(chains: Chains, grams: Grams) -> None:
    count = 0
    for word in range(1, len(chains.offsets)):
        for chain in range(chains.offsets[word - 1], chains.offsets[word]):
            key = chains.keys[chain]
            in_chain = int(chains.counts[chain])
            last = chain + int(chains.sizes[chain]) - 1
            for back in range(in_chain):
                depth = in_chain - 1 - back
                place = np.uint64(count + depth)
                grams.keys[place] = key
                grams.depths[place] = depth
                key = shortened(key, chains.line[np.uint64(last - back)])
            count += in_chain
        grams.offsets[word] = count


@_unchain.in_python
def _unchain_in_numpy(chains: Chains, grams: Grams) -> None:
    ends = chains.counts.cumsum(dtype=np.int64)
    grams.offsets[:] = np.append(0, ends)[chains.offsets]
    keys = chains.keys.copy()
    for back in range(chains.counts.max(initial=0)):
        longer = np.flatnonzero(chains.counts > back)
        places = ends[longer] - 1 - back
        grams.keys[places] = keys[longer]
        grams.depths[places] = chains.counts[longer] - 1 - back
        keys[longer] = shortened(keys[longer], chains.line[longer + chains.sizes[longer] - 1 - back])


@text_kernel
def _back_off(chains: Chains, slots: NDArray, mask: np.uint64, known: KnownGrams, pending: NDArray) -> None:
    """Where a chain has no row yet, try ever shorter n-grams. It goes in rounds, so that lookups can overlap.

    Each loop writes every chain to `pending` and counts only those that stay, which needs no branch.
    """
    keys = chains.keys
    count = tried = 0
    for at in range(len(keys)):
        pending[np.uint64(count)] = at
        count += (known.rows[at] == ABSENT) & (chains.counts[at] > 0)
    while count:
        tried += 1
        absent, count = count, 0
        for at in range(absent):
            chain = pending[at]
            known.unknown[chain] = tried
            last = int(chain) + int(chains.sizes[chain]) - tried
            keys[chain] = shortened(keys[chain], chains.line[np.uint64(last)])
            pending[np.uint64(count)] = chain
            count += int(chains.counts[chain] > tried)
        shorter, count = count, 0
        for at in range(shorter):
            later_chain = pending[np.uint64(min(at + AHEAD, shorter - 1))]
            prefetch(slots, np.intp(keys[later_chain] & mask))
            chain = pending[at]
            pending[np.uint64(count)] = chain
            row = row_of(keys[chain], slots, mask)
            known.rows[chain] = row
            count += int(row == ABSENT)
