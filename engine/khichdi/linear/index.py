"""A hash table from a feature's key to its row, and sums over the rows that it finds."""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import compiled
from khichdi_kernels.simd import aligned_zeros, helper, prefetch

ABSENT = -1
_ROW_BITS = np.uint64(24)
_ROW_MASK = np.uint64(2**24 - 1)
_GROUP = 4
_AHEAD = 32  # lookups wait on memory, so each asks for a later one's cache line


class Index:
    """A slot holds a key's upper 40 bits and its row + 1, so a lookup touches one cache line."""

    def __init__(self, keys: NDArray[np.uint64]) -> None:
        if len(keys) >= _ROW_MASK:
            raise ValueError(f"an index holds fewer than {_ROW_MASK} keys")
        self._slots = np.zeros(1 << (3 * len(keys)).bit_length(), np.uint64)
        _fill(self._slots, keys)

    def find(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        """Each key's row, or ABSENT."""
        return _find(self._slots, keys)

    def find_longest(self, keys: NDArray[np.uint64], depths: NDArray, offsets: NDArray) -> tuple[NDArray, ...]:
        """Of each chain of keys, in which each has one more depth than the one before, the last that is known.

        Gives the chains' rows, each bag's first chain, and for each bag the number of keys that were passed over.
        """
        return _find_longest(self._slots, keys, depths, offsets)


@compiled(nogil=True)
def numbered(keys: NDArray) -> tuple[NDArray, NDArray]:
    """Each key's number in the order of first appearance, and where each number first appears."""
    slots = np.zeros(1 << 16, np.int32)  # a number + 1
    numbers, firsts, count = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64), 0
    distinct = np.empty(len(keys), np.uint64)
    for at, key in enumerate(keys):
        if 2 * count > len(slots):
            slots = np.zeros(4 * len(slots), np.int32)
            for number in range(count):
                slots[_slot_of(distinct[number], slots, distinct)] = number + 1
        prefetch(slots, np.intp(keys[min(at + _AHEAD, len(keys) - 1)] & np.uint64(len(slots) - 1)))
        slot = _slot_of(key, slots, distinct)
        if not slots[slot]:
            slots[slot], firsts[count], distinct[count] = count + 1, at, key
            count += 1
        numbers[at] = slots[slot] - 1
    return numbers, firsts[:count]


@helper
def _is_another(entry: np.uint64, key: np.uint64) -> bool:
    return min(entry, (entry ^ key) >> _ROW_BITS) != 0


@helper
def _slot_of(key: np.uint64, slots: NDArray, distinct: NDArray) -> np.uint64:
    """Its own, or else the empty one that it would take."""
    last = np.uint64(len(slots) - 1)
    slot = key & last
    while slots[slot] and distinct[slots[slot] - 1] != key:
        slot = (slot + np.uint64(1)) & last
    return slot


def padded(table: NDArray) -> NDArray[np.float32]:
    """For `sum_rows`: with a first row of zeros for ABSENT, and whole groups of columns."""
    result = aligned_zeros(1 + len(table), table.shape[1], _GROUP)
    result[1:, : table.shape[1]] = table
    return result


@compiled(nogil=True)
def sum_rows(table: NDArray, rows: NDArray, offsets: NDArray, absent: NDArray) -> NDArray:
    """(bags, columns): the sum of the `padded` table's rows in each bag `rows[offsets[i] : offsets[i + 1]]`."""
    width, flat = table.shape[1], table.ravel()
    sums = np.empty((len(offsets) - 1, width), np.float32)
    for bag in range(len(sums)):
        absentees = 0
        for column in range(0, width, _GROUP):
            # Four sums in registers, side by side, so that none waits for another.
            first = second = third = fourth = np.float32(0)
            absentees = 0
            for at in range(offsets[bag], offsets[bag + 1]):
                prefetch(table, (rows[np.uint64(min(at + _AHEAD, len(rows) - 1))] + 1) * width + column)
                row = rows[np.uint64(at)]
                place, absentees = (row + 1) * width + column, absentees + (row == ABSENT)
                first, second = first + flat[np.uint64(place)], second + flat[np.uint64(place + 1)]
                third, fourth = third + flat[np.uint64(place + 2)], fourth + flat[np.uint64(place + 3)]
            sums[bag, column], sums[bag, column + 1] = first, second
            sums[bag, column + 2], sums[bag, column + 3] = third, fourth
        for column in range(len(absent)):
            sums[bag, column] += absentees * absent[column]
    return sums[:, : len(absent)]


@compiled(nogil=True)
def _fill(slots: NDArray, keys: NDArray) -> None:
    last = np.uint64(len(slots) - 1)
    for row, key in enumerate(keys):
        slot = key & last
        while slots[slot]:
            slot = (slot + np.uint64(1)) & last
        slots[slot] = key & ~_ROW_MASK | np.uint64(row + 1)


@compiled(nogil=True)
def _find(slots: NDArray, keys: NDArray) -> NDArray:
    last = np.uint64(len(slots) - 1)
    rows = np.empty(len(keys), np.int32)
    for at, key in enumerate(keys):
        prefetch(slots, np.intp(keys[min(at + _AHEAD, len(keys) - 1)] & last))
        slot = key & last
        # Whether a key is there cannot be foreseen, so the first two slots are tried with no branch.
        slot = (slot + np.uint64(_is_another(slots[slot], key))) & last
        while _is_another(slots[slot], key):
            slot = (slot + np.uint64(1)) & last
        rows[at] = np.int32(slots[slot] & _ROW_MASK) - 1
    return rows


@compiled(nogil=True)
def _find_longest(slots: NDArray, keys: NDArray, depths: NDArray, offsets: NDArray) -> tuple[NDArray, ...]:
    places, chain_offsets, count = np.empty(len(keys) + 1, np.uint32), np.zeros_like(offsets), np.uint64(0)
    for bag in range(1, len(offsets)):
        for at in range(np.uint64(offsets[bag - 1] + 1), np.uint64(offsets[bag])):
            places[count] = at - np.uint64(1)
            count += np.uint64(depths[at] == 0)
        places[count] = offsets[bag] - 1
        chain_offsets[bag] = count = count + np.uint64(offsets[bag] > offsets[bag - 1])
    rows, steps = np.empty(count, np.int32), np.zeros(count, np.uint8)
    pending, wanted = np.arange(len(rows)).astype(np.uint32), np.empty(count, np.uint64)
    while count:  # in rounds, so that the lookups of a round can overlap
        for at in range(count):
            wanted[at] = keys[places[pending[at]] - steps[pending[at]]]
        found, count = _find(slots, wanted[:count]), np.uint64(0)
        for at, row in enumerate(found):
            chain = pending[count] = pending[at]
            goes_on = (row == ABSENT) & (steps[chain] < depths[places[chain]])
            rows[chain], steps[chain], count = row, steps[chain] + goes_on, count + np.uint64(goes_on)
    passed = np.empty(len(offsets) - 1, np.float32)
    for bag in range(len(passed)):
        passed[bag] = steps[chain_offsets[bag] : chain_offsets[bag + 1]].sum()
    return rows, chain_offsets, passed
