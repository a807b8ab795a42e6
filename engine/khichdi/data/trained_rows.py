"""Which texts a model was trained on, remembered without the texts."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

USUAL_OVERLAP = 0.1  # new rows repeat short comments, such as "super", up to about this often
_TOP = 2**32 - 1
_LEAST_COPIES = 3


@dataclass(frozen=True)
class TrainedRows:
    """The texts' hashes. An older folder may have only the lowest, which tell of a fair sample of any other texts."""

    hashes: NDArray[np.uint32]  # sorted; the last is the limit, under which every training text's hash is kept

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls(np.unique(np.append(_hashes(texts), np.uint32(_TOP))))

    def may_hold(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """For each text. Where only a sample was kept, and many of it are here, the rest are suspect too."""
        hashes = _hashes(texts)
        is_held = self._holds(hashes)
        is_beyond_sample = hashes > self.hashes[-1]
        return is_held | is_beyond_sample if is_beyond_sample.any() and self.share_of(texts) else is_held

    def share_of(self, texts: Sequence[str]) -> float:
        """The share of these that were trained on, or 0 if it is no more than new rows would have."""
        hashes = _hashes(texts)
        is_copy = self._holds(hashes[hashes <= self.hashes[-1]])
        is_unusual = is_copy.sum() >= _LEAST_COPIES and is_copy.mean() > USUAL_OVERLAP
        return float(is_copy.mean()) if is_unusual else 0.0

    def _holds(self, hashes: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """`np.isin` would sort every training text's hash again for each batch."""
        return self.hashes.take(np.searchsorted(self.hashes, hashes), mode="clip") == hashes


def _hashes(texts: Sequence[str]) -> NDArray[np.uint32]:
    """Saved models hold these, so they must never change."""
    plain = (" ".join(text.casefold().split()).encode(errors="surrogatepass") for text in texts)
    return np.fromiter(map(zlib.crc32, plain), np.uint32, len(texts))
