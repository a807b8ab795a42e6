"""Many words in one array, as compiled code reads them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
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


class Batch(Sequence[str]):
    """Texts that several steps read, and what has been worked out of them so far."""

    is_needed: NDArray[np.bool_] | None = None  # by text. A scorer may give the others any finite scores

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts: Sequence[str] = texts if isinstance(texts, list) else list(texts)

    @staticmethod
    def of(texts: Sequence[str]) -> "Batch":
        return texts if isinstance(texts, Batch) else Batch(texts)

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, at: Any) -> Any:
        return self.texts[at]

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts)

    @cached_property
    def known(self) -> dict[tuple, Any]:
        return {}

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.fromiter(map(len, self.texts), np.int64, len(self.texts))

    @cached_property
    def code_points(self) -> NDArray[np.uint32]:
        """Of all texts, end to end."""
        whole = "".join(self.texts)
        count_read(len(whole))
        return np.array([whole]).view(np.uint32)[: len(whole)]

    def some(self, rows: NDArray[np.int64]) -> "Batch":
        """The rows must be in order."""
        return Batch(map(self.texts.__getitem__, rows.tolist()))

    def skipping(self, rows: NDArray) -> "Batch":
        """The same texts, so that all that is known of them still holds."""
        batch = copy(self)
        batch.known = self.known
        batch.is_needed = np.ones(len(self), np.bool_)
        batch.is_needed[rows] = False
        return batch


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


def end_to_end(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The code points of all, and each text's length."""
    batch = Batch.of(texts)
    return batch.code_points, batch.lengths
