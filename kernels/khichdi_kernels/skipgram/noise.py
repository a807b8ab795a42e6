"""A table from which one look-up draws a word with a given probability (Walker's alias method)."""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import compiled

_ROW = np.dtype([("share", np.float32), ("alias", np.int32)])


def alias_table(weights: NDArray) -> NDArray:
    """Row i, picked uniformly, gives word i with chance `share` and otherwise word `alias`."""
    shares = weights * (len(weights) / weights.sum(dtype=np.float64))
    aliases = np.arange(len(shares))
    _pair_up(shares, aliases, np.flatnonzero(shares < 1), np.flatnonzero(shares >= 1))
    table = np.empty(len(weights), _ROW)
    table["share"], table["alias"] = shares, aliases
    return table


@compiled(_nrt=False)
def _pair_up(shares: NDArray, aliases: NDArray, short: NDArray, tall: NDArray) -> None:
    """Top up each share below one from a share above one. The shares must average one.

    `short` and `tall` are stacks of the words with such shares.
    """
    last_short, last_tall = len(short) - 1, len(tall) - 1
    while last_short >= 0 and last_tall >= 0:
        taker, giver = short[last_short], tall[last_tall]
        aliases[taker] = giver
        shares[giver] -= 1 - shares[taker]
        if shares[giver] < 1:
            short[last_short] = giver
            last_tall -= 1
        else:
            last_short -= 1
