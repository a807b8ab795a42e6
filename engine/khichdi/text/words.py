"""Many words in one array, as compiled code reads them."""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import count_read

SPACE = ord(" ")
LAST_ASCII = 0x7F
# For compiled code, in which `ord` takes long to compile.
SMALL_A, SMALL_Z, CAPITAL_A, CAPITAL_Z, ZERO, NINE, DOT = map(ord, "azAZ09.")
_Result = TypeVar("_Result")


class Words(NamedTuple):
    characters: NDArray[np.uint32]  # code points, with a space after each word
    starts: NDArray[np.int64]  # of the words that are meant, which may be only some

    @classmethod
    def of(cls, words: Sequence[str]) -> "Words":
        """From words that hold no space."""
        characters, lengths = end_to_end([f"{word} " for word in words])
        return cls(characters, lengths.cumsum() - lengths)

    def some(self, which: NDArray | slice) -> "Words":
        return Words(self.characters, self.starts[which])

    def strings(self) -> list[str]:
        all_words = self.characters.tobytes().decode("utf-32-le").split(" ")[:-1]
        if len(all_words) == len(self.starts):
            return all_words
        spaces = np.flatnonzero(self.characters == SPACE)
        return [all_words[number] for number in spaces.searchsorted(self.starts).tolist()]


class Batch(tuple[str, ...]):
    """Texts that several steps read, and what has been worked out of them so far."""

    is_needed: NDArray[np.bool_] | None = None  # by text. A scorer may give the others any finite scores

    @cached_property
    def known(self) -> dict[tuple, Any]:
        return {}

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return _lengths(self)

    def skipping(self, rows: NDArray) -> "Batch":
        """The same texts, so that all that is known of them still holds."""
        batch = Batch(self)
        batch.known = self.known
        batch.is_needed = np.ones(len(self), np.bool_)
        batch.is_needed[rows] = False
        return batch


def without_skipped(texts: Sequence[str], tokens: Words, offsets: NDArray[np.int64]) -> tuple[Words, NDArray[np.int64]]:
    """With no token for the texts that a `Batch` skips. offsets: (texts + 1,), each text's first token."""
    if not isinstance(texts, Batch) or texts.is_needed is None:
        return tokens, offsets
    counts = offsets[1:] - offsets[:-1]
    new_offsets = np.zeros_like(offsets)
    np.cumsum(counts * texts.is_needed, out=new_offsets[1:])
    return tokens.some(texts.is_needed.repeat(counts)), new_offsets


def once_a_batch(work: Callable[..., _Result]) -> Callable[..., _Result]:
    """Its callers share the result for a `Batch`, so none may change it."""

    @wraps(work)
    def shared(texts: Sequence[str], *options: object) -> _Result:
        known = texts.known if isinstance(texts, Batch) else {}
        key = (work, *options)
        if key not in known:
            known[key] = work(texts, *options)
        return known[key]

    return shared


@once_a_batch
def end_to_end(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The code points of all, and each text's length."""
    whole = "".join(texts)
    count_read(len(whole))
    lengths = texts.lengths if isinstance(texts, Batch) else _lengths(texts)
    return np.array([whole]).view(np.uint32)[: len(whole)], lengths


def _lengths(texts: Sequence[str]) -> NDArray[np.int64]:
    return np.fromiter(map(len, texts), np.int64, len(texts))
