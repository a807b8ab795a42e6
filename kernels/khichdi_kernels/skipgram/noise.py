"""A table from which one look-up draws a word with a given probability (Walker's alias method)."""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import compiled

_ROW = np.dtype([("share", np.float32), ("alias", np.int32)])


def alias_table(weights: NDArray) -> NDArray:
    """Row i, picked uniformly, gives word i with chance `share` and otherwise word `alias`."""
    table = np.empty(len(weights), _ROW)
    table["share"], table["alias"] = _pair_up(weights * (len(weights) / weights.sum(dtype=np.float64)))
    return table


@compiled()
def _pair_up(shares: NDArray) -> tuple[NDArray, NDArray]:
    """Top up each share below one from a share above one. The shares must average one."""
    aliases = np.arange(len(shares))
    short = [word for word in range(len(shares)) if shares[word] < 1]
    tall = [word for word in range(len(shares)) if shares[word] >= 1]
    while short and tall:
        taker, giver = short.pop(), tall[-1]
        aliases[taker] = giver
        shares[giver] -= 1 - shares[taker]
        if shares[giver] < 1:
            short.append(tall.pop())
    return shares, aliases
