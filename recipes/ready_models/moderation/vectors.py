"""The encoder with a cache on disk, so that a second run takes minutes, and one that was stopped goes on."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from khichdi.neural.pretrained.sentences import SentenceEncoder
from khichdi.runtime.console import progress
from khichdi.storage.files import replacing

LAYERS = 6, 8
_PASSAGES_A_FILE = 250


class CachedEncoder(SentenceEncoder):
    def __init__(self, encoder: SentenceEncoder, folder: Path) -> None:
        super().__init__(
            pieces=list(encoder.pieces.rows), table=encoder.table, scales=encoder.scales, bert=encoder.bert
        )
        self._folder = folder / "-".join(map(str, LAYERS))
        self._by_key: dict[str, NDArray[np.float32]] = {}
        for path in self._folder.glob("*.npz"):
            with np.load(path) as file:
                self._by_key.update(zip(file["keys"].tolist(), file["vectors"], strict=True))

    def vectors(self, passages: Sequence[Sequence[str]], layers: Sequence[int]) -> NDArray[np.float32]:
        assert tuple(layers) == LAYERS
        keys = [hashlib.sha1(" ".join(words).encode()).hexdigest()[:16] for words in passages]
        new = list({key: words for key, words in zip(keys, passages, strict=True) if key not in self._by_key}.items())
        for start in progress(range(0, len(new), _PASSAGES_A_FILE), "Encoding", shown=len(new) > _PASSAGES_A_FILE):
            self._add(dict(new[start : start + _PASSAGES_A_FILE]))
        return np.array([self._by_key[key] for key in keys]).reshape(len(keys), len(LAYERS) * self.bert.spec.dim)

    def _add(self, passages: dict[str, Sequence[str]]) -> None:
        keys = list(passages)
        vectors = super().vectors(list(passages.values()), LAYERS)
        with replacing(self._folder / f"{keys[0]}.npz") as draft, draft.open("wb") as file:
            np.savez(file, keys=np.array(keys), vectors=vectors)
        self._by_key.update(zip(keys, vectors, strict=True))
