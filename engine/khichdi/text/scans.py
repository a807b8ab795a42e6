"""What the scanner finds: the tokens of many texts, as arrays."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text.words import Words
from khichdi_kernels.compiling import helper

NO_ROOM = -1  # in place of a count, from a kernel whose arrays were too small


class Kind(IntEnum):
    WORD = 0
    NUMBER = 1
    EMOJI = 2
    MENTION = 3
    LINK = 4
    PUNCTUATION = 5


class Scan(NamedTuple):
    """The tokens of many texts, end to end."""

    characters: NDArray[np.uint32]  # every token's code points, and a space after each token
    starts: NDArray[np.int64]  # (tokens + 1,): in `characters`
    kinds: NDArray[np.uint8]  # (tokens,)
    spans: NDArray[np.int32]  # (tokens, 2): start and end in the token's own text
    stretches: NDArray[np.uint8]  # (tokens,): the place of a stretched Latin letter, counting from 1, or zero
    is_plain: NDArray[np.bool_]  # (tokens,): whether it took the short cut, and so has no digit, stretch or tie
    is_tied: NDArray[np.bool_]  # (tokens,): whether underscores that are no tokens join it to the next
    offsets: NDArray[np.int64]  # (texts + 1,): each text's first token
    is_read_as_one: NDArray[np.bool_]  # (texts,): whether a word's tokens may depend on words far from it

    @classmethod
    def empty(cls, *, texts: int, tokens: int, characters: int) -> "Scan":
        return cls(
            characters=np.empty(characters, np.uint32),
            starts=np.empty(tokens + 1, np.int64),
            kinds=np.empty(tokens, np.uint8),
            spans=np.empty((tokens, 2), np.int32),
            stretches=np.empty(tokens, np.uint8),
            is_plain=np.empty(tokens, np.bool_),
            is_tied=np.empty(tokens, np.bool_),
            offsets=np.zeros(texts + 1, np.int64),
            is_read_as_one=np.empty(texts, np.bool_),
        )

    def first_tokens(self, count: int) -> "Scan":
        return Scan(
            characters=self.characters[: self.starts[count]],
            starts=self.starts[: count + 1],
            kinds=self.kinds[:count],
            spans=self.spans[:count],
            stretches=self.stretches[:count],
            is_plain=self.is_plain[:count],
            is_tied=self.is_tied[:count],
            offsets=self.offsets,
            is_read_as_one=self.is_read_as_one,
        )

    @property
    def words(self) -> Words:
        return Words(self.characters, self.starts[:-1])


@helper
def has_room(found: Scan, tokens: int, more: int) -> bool:
    """For so many more tokens of one character."""
    return bool(tokens + more <= len(found.kinds) and found.starts[tokens] + 2 * more <= len(found.characters))


@helper
def note_token(found: Scan, token: int, kind: int, span: tuple[int, int], written: int, is_plain: bool) -> None:
    """`written` counts the characters of all tokens so far."""
    at = np.uint64(token)
    found.kinds[at] = kind
    found.starts[at + np.uint64(1)] = written
    found.spans[at, 0], found.spans[at, 1] = span
    found.stretches[at] = 0
    found.is_plain[at] = is_plain
    found.is_tied[at] = False
