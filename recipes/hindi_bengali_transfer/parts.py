"""Transfer swaps one part of a network, and may freeze the others."""

from copy import deepcopy
from typing import Literal

from torch import nn

from khichdi.neural.embedders import Embedder
from khichdi.neural.network import Network

Part = Literal["embedder", "encoder", "head"]


def freeze(network: Network, *parts: Part) -> None:
    """Training leaves these parts as they are. Gradients still pass through them."""
    for part in parts:
        network.get_submodule(part).requires_grad_(False)


def with_embedder(network: Network, embedder: Embedder) -> Network:
    """A copy with this embedder, whose other parts are unfrozen. The network itself stays as it is."""
    copy = deepcopy(network, memo={id(network.embedder): nn.Identity()})  # the old table is not copied
    copy.requires_grad_(True)
    copy.embedder = embedder
    return copy.to(network.device)
