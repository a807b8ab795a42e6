"""A checkpoint's word pieces as an embedder."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.neural.embedders import Embedder
from khichdi.neural.packed import Encoded, PackedBatch
from khichdi.neural.pretrained.coverage import coverage_warnings
from khichdi.neural.pretrained.hub import import_transformers
from khichdi.storage.restoring import Arrays, Stored


class Pieces:
    """A transformers tokenizer, for which a control token in the text is ordinary text."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self.unknown: int | None = tokenizer.unk_token_id
        controls = dict(zip(tokenizer.all_special_ids, tokenizer.all_special_tokens, strict=True))
        self._spelled_out = {
            piece: [part for part in self._split([" ".join(token)])[0] if part == self.unknown or part not in controls]
            for piece, token in controls.items()
            if piece != self.unknown
        }
        framed = tokenizer("a", return_token_type_ids=True)
        pieces = framed["input_ids"]
        text = self._split(["a"])[0]
        start = next(at for at in range(len(pieces)) if pieces[at : at + len(text)] == text)
        self.before = pieces[:start]
        self.after = pieces[start + len(text) :]
        self.summary_type: int = framed["token_type_ids"][0 if self.before else -1]

    def __call__(self, texts: list[str]) -> list[list[int]]:
        spelled = self._spelled_out
        return [[part for piece in pieces for part in spelled.get(piece, [piece])] for pieces in self._split(texts)]

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    def zipped(self) -> NDArray[np.uint8]:
        content = io.BytesIO()
        with TemporaryDirectory() as folder, ZipFile(content, "w") as archive:
            self._tokenizer.save_pretrained(folder)
            for path in sorted(filter(Path.is_file, Path(folder).iterdir())):
                archive.writestr(ZipInfo(path.name), path.read_bytes(), ZIP_DEFLATED)
        return np.frombuffer(content.getvalue(), np.uint8)

    @classmethod
    def unzipped(cls, content: NDArray[np.uint8]) -> Self:
        with TemporaryDirectory() as folder, ZipFile(io.BytesIO(content.tobytes())) as archive:
            archive.extractall(folder)
            return cls(import_transformers().AutoTokenizer.from_pretrained(folder, trust_remote_code=False))

    def _split(self, texts: list[str]) -> list[list[int]]:
        return self._tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"] if texts else []


class PieceEmbedder(Embedder):
    """The pretrained table stays fixed, and only a copy of the rows that training meets learns.

    Those are a tenth of a multilingual table, so the optimiser's state and a checkpoint shrink with them.
    """

    KIND: ClassVar[str] = "pieces"
    sparse = True  # of `weight`'s gradient, as for torch's own tables

    def __init__(self, *, pieces: Pieces, table: Tensor, learning: int = 1) -> None:
        super().__init__()
        self.pieces = pieces
        self.frame = _as_encoded(pieces.before), _as_encoded(pieces.after)
        self.pretrained = nn.Buffer(table)  # (pieces, dim)
        self._learn(torch.arange(learning))

    def prepare_for(self, sequences: Sequence[Encoded]) -> None:
        met = np.concatenate([[0], *(sequence.pieces for sequence in (*self.frame, *sequences))])
        self._learn(torch.from_numpy(np.unique(met)))

    def encode(self, sentences: Iterable[Sequence[str]]) -> list[Encoded]:
        return list(map(_as_encoded, self.pieces(list(map(" ".join, sentences)))))

    def encode_words(self, words: Sequence[str], most_tokens: int) -> list[Encoded]:
        # Some tokenizers keep the space before a word in its first piece.
        split = self.pieces([f" {word}".encode(errors="ignore").decode() for word in words])
        return [_as_encoded(pieces[:most_tokens] or [self.pieces.unknown or 0]) for pieces in split]

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        return (self.pieces.unknown not in pieces for pieces in self.pieces(list(words)))

    def forward(self, batch: PackedBatch) -> Tensor:
        """(tokens, dim), with a sparse gradient."""
        slots = self.slots[batch.pieces]
        learned = nn.functional.embedding(slots.clamp(min=0), self.weight, sparse=True)
        return torch.where(slots[:, None] < 0, self.pretrained[batch.pieces], learned)

    def weights_for(self, batch: PackedBatch) -> list[Tensor]:
        return [nn.functional.embedding(self.slots[batch.distinct_pieces].clamp(min=0), self.weight, sparse=True)]

    def warnings(self, sentences: Iterable[Sequence[str]]) -> Iterator[str]:
        return coverage_warnings(sentences, self.pieces, self.pieces.unknown)

    def stored(self) -> Stored:
        description = {"kind": self.KIND, "shape": list(self.pretrained.shape), "learning": len(self.weight)}
        return description, {"tokenizer": self.pieces.zipped()}

    @classmethod
    def restore(cls, arrays: Arrays, dim: int, /, *, shape: list[int], learning: int) -> Self:  # type: ignore[override]
        return cls(pieces=Pieces.unzipped(arrays["tokenizer"]), table=torch.empty(shape), learning=learning)

    def _learn(self, rows: Tensor) -> None:
        """`slots` has each piece's row of `weight`, or -1."""
        self.weight = nn.Parameter(self.pretrained[rows])
        self.slots = nn.Buffer(torch.full([len(self.pretrained)], -1).index_copy(0, rows, torch.arange(len(rows))))


def _as_encoded(pieces: Sequence[int]) -> Encoded:
    return Encoded(np.array(pieces, np.int64), np.ones(len(pieces), np.int64))
