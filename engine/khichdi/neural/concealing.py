"""Taking the rare words of users' rows out of trained networks. Hashes stand in for them, so no score changes."""

from collections.abc import Iterable, Sequence

import torch

from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.network import Network


@torch.no_grad()
def conceal(networks: Iterable[Network], storable: Sequence[str]) -> None:
    """Leave only these words spelled out, in networks that share one vocabulary.

    It renumbers the rows of their tables, so texts that they have read must be read again.
    """
    tables = _word_tables(networks)
    if not tables:
        return
    vocabulary, rows = tables[0].vocabulary.concealed(storable)
    for table in tables:
        table.vocabulary = vocabulary
        table.weight.copy_(table.weight[rows])


def spells_rare_words(networks: Iterable[Network]) -> bool:
    """Those of an older release do, and they cannot tell which of their words are rare."""
    return not all(table.vocabulary.is_concealed for table in _word_tables(networks))


def _word_tables(networks: Iterable[Network]) -> list[WordEmbedder]:
    return [part for network in networks for part in network.modules() if isinstance(part, WordEmbedder)]
