"""A hash table from a feature's key to its row, and sums over the rows that it finds."""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import compiled
from khichdi_kernels.simd import helper, prefetch

ABSENT = -1
_ROW_BITS = np.uint64(24)
_ROW_MASK = np.uint64(2**24 - 1)
_AHEAD = 16  # lookups wait on memory, so each asks for a later one's cache line


class Index:
    """A slot holds a key's upper 40 bits and its row + 1, so a lookup touches one cache line."""

    def __init__(self, keys: NDArray[np.uint64]) -> None:
        if len(keys) >= _ROW_MASK:
            raise ValueError(f"an index holds fewer than {_ROW_MASK} keys")
        self._slots = np.zeros(1 << (2 * len(keys)).bit_length(), np.uint64)
        _fill(self._slots, keys)

    def find(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        """Each key's row, or ABSENT."""
        return _find(self._slots, keys)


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
def _slot_of(key: np.uint64, slots: NDArray, distinct: NDArray) -> np.uint64:
    """Its own, or else the empty one that it would take."""
    last = np.uint64(len(slots) - 1)
    slot = key & last
    while slots[slot] and distinct[slots[slot] - 1] != key:
        slot = (slot + np.uint64(1)) & last
    return slot


@compiled(nogil=True)
def sum_rows(table: NDArray, rows: NDArray, offsets: NDArray, absent: NDArray) -> NDArray:
    """(bags, columns): the sum of the table's rows in each bag `rows[offsets[i] : offsets[i + 1]]`."""
    width = table.shape[1]
    sums = np.zeros((len(offsets) - 1, width), np.float32)
    for bag in range(len(sums)):
        absentees = 0
        for at in range(offsets[bag], offsets[bag + 1]):
            prefetch(table, rows[min(at + _AHEAD, len(rows) - 1)] * width)
            if rows[at] == ABSENT:
                absentees += 1
                continue
            row = np.uint64(rows[at])
            for column in range(width):
                sums[bag, column] += table[row, column]
        for column in range(width):
            sums[bag, column] += absentees * absent[column]
    return sums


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
        while slots[slot] and (slots[slot] ^ key) >> _ROW_BITS:
            slot = (slot + np.uint64(1)) & last
        rows[at] = np.int32(slots[slot] & _ROW_MASK) - 1
    return rows
