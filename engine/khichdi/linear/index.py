"""Hash tables of features' keys: from a key to its row, and numbering keys as they come."""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import helper, text_kernel
from khichdi_kernels.memory import prefetch

ABSENT = -1
AHEAD = 128  # lookups wait on memory, so each asks for a later one's cache line
_ROW_BITS = np.uint64(24)
_ROW_MASK = np.uint64(2**24 - 1)


class Index:
    """A slot holds a key's upper 40 bits and its row + 1, so a lookup touches one cache line.

    A key lies in the first free slot from the one that its lowest bits name. Spare slots follow the last of those.
    """

    def __init__(self, keys: NDArray[np.uint64]) -> None:
        if len(keys) >= _ROW_MASK:
            raise ValueError(f"an index holds fewer than {_ROW_MASK} keys")
        self.mask = np.uint64((1 << (3 * len(keys)).bit_length()) - 1)
        # With the keys in the order of the slots that they name, each takes that one or the one after its neighbour's.
        ordered = np.sort(((keys & self.mask) << _ROW_BITS) | np.arange(len(keys), dtype=np.uint64))
        rows = ordered & _ROW_MASK
        named_slots = (ordered >> _ROW_BITS).view(np.int64)
        ranks = np.arange(len(keys))
        places = np.maximum.accumulate(named_slots - ranks) + ranks
        self.slots = np.zeros(int(places.max(initial=self.mask)) + 2, np.uint64)
        self.slots[places] = (keys[rows.view(np.int64)] & ~_ROW_MASK) | (rows + np.uint64(1))

    def find(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        """Each key's row, or ABSENT."""
        rows = np.empty(len(keys), np.int32)
        _find(self.slots, self.mask, keys, rows)
        return rows


def numbered(keys: NDArray[np.uint64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Each key's number in the order of first appearance, and where each number first appears."""
    numbers = np.empty(len(keys), np.int32)
    firsts = np.empty(len(keys), np.int64)
    distinct = np.empty_like(keys)
    size = min(4 << len(keys).bit_length(), 1 << 16)
    done = count = 0
    while done < len(keys):
        done, count = _number(keys, done, count, np.zeros(size, np.int32), distinct, numbers, firsts)
        size *= 4
    return numbers, firsts[:count]


@text_kernel
def _number(
    keys: NDArray, done: int, count: int, slots: NDArray, distinct: NDArray, numbers: NDArray, firsts: NDArray
) -> tuple[int, int]:
    """Go on until the slots, which hold a number + 1, are half full."""
    for number in range(count):
        slots[_slot_of(distinct[number], slots, distinct)] = number + 1
    while done < len(keys) and 2 * count < len(slots):
        prefetch(slots, np.intp(keys[min(done + AHEAD, len(keys) - 1)] & np.uint64(len(slots) - 1)))
        slot = _slot_of(keys[done], slots, distinct)
        if not slots[slot]:
            slots[slot] = count + 1
            firsts[count] = done
            distinct[count] = keys[done]
            count += 1
        numbers[done] = slots[slot] - 1
        done += 1
    return done, count


@_number.in_python
def _number_by_dict(
    keys: NDArray, done: int, count: int, slots: NDArray, distinct: NDArray, numbers: NDArray, firsts: NDArray
) -> tuple[int, int]:
    """All at once."""
    number_of: dict[int, int] = {}
    numbers[:] = [number_of.setdefault(key, len(number_of)) for key in keys.tolist()]
    firsts[: len(number_of)] = np.unique(numbers, return_index=True)[1]
    return len(keys), len(number_of)


@helper
def _slot_of(key: np.uint64, slots: NDArray, distinct: NDArray) -> np.uint64:
    """The one that holds it, or else the empty one that it would take."""
    last = np.uint64(len(slots) - 1)
    slot = key & last
    while slots[slot] and distinct[slots[slot] - 1] != key:
        slot = (slot + np.uint64(1)) & last
    return slot


@text_kernel
def _find(slots: NDArray, mask: np.uint64, keys: NDArray, rows: NDArray) -> None:
    later = keys[AHEAD:]
    for at in range(len(keys)):
        if at < len(later):
            prefetch(slots, np.intp(later[at] & mask))
        rows[at] = row_of(keys[at], slots, mask)


@helper
def row_of(key: np.uint64, slots: NDArray, mask: np.uint64) -> np.int32:
    slot = key & mask
    # Whether a key is there cannot be foreseen, so the first two slots are tried with no branch.
    slot += np.uint64(_is_another(slots[slot], key))
    while _is_another(slots[slot], key):
        slot += np.uint64(1)
    return np.int32(slots[slot] & _ROW_MASK) - 1


@helper
def _is_another(entry: np.uint64, key: np.uint64) -> bool:
    """Whether the slot is taken, and by another key."""
    return min(entry, (entry ^ key) >> _ROW_BITS) != 0
