"""A table of word vectors."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.vectors.word2vec import read_word2vec, write_word2vec


class WordVectors(Mapping[str, NDArray[np.float32]]):
    """Maps a word to its vector. `matrix` is (words, dim), in the order of `words`."""

    def __init__(self, words: Sequence[str], matrix: NDArray) -> None:
        self.words = list(words)
        self.matrix = np.ascontiguousarray(matrix, np.float32)
        self._rows = {word: row for row, word in enumerate(self.words)}
        if self.matrix.ndim != 2 or not len(self.matrix) == len(self.words) == len(self._rows):
            raise ValueError("the matrix needs one row for each word, and each word may stand once")

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        return self.matrix[self._rows[word]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, WordVectors) and self.words == other.words and np.array_equal(self.matrix, other.matrix)
        )

    def cosines(self, vector: NDArray) -> NDArray[np.float32]:
        """The cosine between this vector and each word's; zero where either is zero."""
        lengths = np.sqrt(np.einsum("wd,wd->w", self.matrix, self.matrix)) * np.linalg.norm(vector)
        return self.matrix @ vector / np.maximum(lengths, 1e-30)

    def nearest(self, word: str, count: int = 10) -> list[tuple[str, float]]:
        """The other words with the highest cosine, best first."""
        cosines = self.cosines(self[word])
        best = np.argsort(-cosines, kind="stable")[: count + 1]
        return [(self.words[row], float(cosines[row])) for row in best if self.words[row] != word][:count]

    def save(self, path: str | PathLike[str], *, binary: bool | None = None) -> None:
        """Write a word2vec file. Unless `binary` says otherwise, a name ending in .bin means binary."""
        write_word2vec(Path(path), self.words, self.matrix, binary=_is_binary(path, binary))

    @classmethod
    def load(cls, path: str | PathLike[str], *, binary: bool | None = None, skip_bad: bool = False) -> Self:
        """Read a word2vec file, ours or another tool's, or GloVe's text. `binary` is as in `save`.

        `skip_bad` leaves out the words that are not UTF-8, such as those that a tool cut in mid-character.
        """
        return cls(*read_word2vec(Path(path), binary=_is_binary(path, binary), skip_bad=skip_bad))


def _is_binary(path: str | PathLike[str], binary: bool | None) -> bool:
    return Path(path).suffix.lower() == ".bin" if binary is None else binary
