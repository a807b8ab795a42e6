"""Which texts a model was trained on, remembered in a bounded space and without the texts."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

USUAL_OVERLAP = 0.1  # new rows repeat short comments, such as "super", up to about this often
_MOST = 16_384
_TOP = 2**32 - 1
_LEAST_COPIES = 3


@dataclass(frozen=True)
class TrainedRows:
    """The lowest hashes of the texts. Other texts whose hashes are as low are a fair sample, which can be looked up."""

    hashes: NDArray[np.uint32]  # sorted; the last is the limit, under which every training text's hash is kept

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls(np.unique(np.append(_hashes(texts), np.uint32(_TOP)))[:_MOST])

    def share_of(self, texts: Sequence[str]) -> float:
        """The share of these that were trained on, or 0 if it is no more than new rows would have."""
        hashes = _hashes(texts)
        is_copy = np.isin(hashes[hashes <= self.hashes[-1]], self.hashes)
        is_unusual = is_copy.sum() >= _LEAST_COPIES and is_copy.mean() > USUAL_OVERLAP
        return float(is_copy.mean()) if is_unusual else 0.0


def _hashes(texts: Sequence[str]) -> NDArray[np.uint32]:
    """Saved models hold these, so they must never change."""
    plain = (" ".join(text.casefold().split()).encode(errors="surrogatepass") for text in texts)
    return np.fromiter(map(zlib.crc32, plain), np.uint32, len(texts))
