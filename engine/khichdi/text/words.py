"""Many words in one array, as compiled code reads them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SPACE = ord(" ")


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
        every = self.characters.tobytes().decode("utf-32-le").split(" ")[:-1]
        if len(every) == len(self.starts):
            return every
        return [every[at] for at in np.flatnonzero(self.characters == SPACE).searchsorted(self.starts).tolist()]


def end_to_end(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The code points of all, and each text's length."""
    code_points = np.frombuffer(bytearray("".join(texts), "utf-32-le", "surrogatepass"), np.uint32)
    return code_points, np.fromiter(map(len, texts), np.int64, len(texts))
