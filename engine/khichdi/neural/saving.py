"""The one format for networks: a description for JSON, and arrays."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from khichdi.errors import InputError
from khichdi.neural.characters import CharacterEmbedder
from khichdi.neural.cleaned_words import CleanedWordEmbedder
from khichdi.neural.embedders import Embedder, WordEmbedder
from khichdi.neural.encoders import ENCODERS, EncoderSpec
from khichdi.neural.heads import HeadSpec
from khichdi.neural.network import Network, build_networks
from khichdi.neural.pretrained.adapter import AdapterSpec, TransformersEncoder
from khichdi.neural.pretrained.bert import BertEncoder, BertSpec
from khichdi.neural.pretrained.pieces import PieceEmbedder
from khichdi.neural.registered import RegisteredEncoder, RegisteredSpec
from khichdi.neural.written_words import WrittenWordEmbedder
from khichdi.storage.restoring import Arrays, Stored, of_kind, restored

_EMBEDDERS: dict[str, type[Embedder]] = {
    embedder.KIND: embedder
    for embedder in (WordEmbedder, CleanedWordEmbedder, WrittenWordEmbedder, PieceEmbedder, CharacterEmbedder)
}
# By kind: the class of the spec, and the class that is built from it.
_ENCODERS: dict[str, tuple[Any, Any]] = {
    **{kind: (EncoderSpec, encoder) for kind, encoder in ENCODERS.items()},
    "bert": (BertSpec, BertEncoder),
    "adapter": (AdapterSpec, TransformersEncoder),
    "registered": (RegisteredSpec, RegisteredEncoder),
}


def round_to_half(*networks: Network) -> None:
    """Halves their stored size. Done right after training, it makes a loaded model score as this one does."""
    for weight in nn.ModuleList(networks).cpu().state_dict().values():
        weight.copy_(weight.half() if weight.is_floating_point() else weight)


def store_networks(groups: Sequence[Sequence[Network]]) -> Stored:
    """All are of one design. A group is one network for all tasks, or a network for each."""
    first = groups[0][0]
    embedder, arrays = first.embedder.stored()
    description = {
        "text_rules": first.embedder.text_rules,
        "count": len(groups),
        "shared": len(groups[0]) == 1,
        "encoder": asdict(first.encoder.spec),
        "window": first.window,
        "heads": [head.spec._asdict() for network in groups[0] for head in network.heads],
        "embedder": embedder,
    }
    weights = nn.ModuleList(network for group in groups for network in group).state_dict()
    return description, arrays | {name: _smallest(weight).numpy(force=True) for name, weight in weights.items()}


def restore_networks(
    arrays: Arrays,
    network_class: type[Network] | None = None,
    wrap: Callable[[Embedder], Embedder] = lambda embedder: embedder,
    *,
    text_rules: int,
    count: int,
    shared: bool,
    encoder: dict[str, Any],
    window: int | None,
    heads: list[dict[str, Any]],
    embedder: dict[str, Any],
) -> list[list[Any]]:
    """`wrap` puts back whatever stood around the stored embedder."""
    specs = [restored(HeadSpec, head) for head in heads]
    by_network = [specs] if shared else [[spec] for spec in specs]
    spec_class, encoder_class = of_kind(_ENCODERS, encoder["kind"])
    with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random numbers
        embedder_class = of_kind(_EMBEDDERS, embedder.pop("kind"))
        inner = restored(embedder_class.restore, embedder, arrays, encoder["dim"])
        inner.text_rules = text_rules
        parts = wrap(inner), encoder_class(restored(spec_class, encoder))
        networks = build_networks(*parts, by_network * count, window=window, network_class=network_class)
    weights = {name: torch.from_numpy(array) for name, array in arrays.items() if name[0].isdecimal()}
    try:
        nn.ModuleList(networks).load_state_dict(weights)
    except RuntimeError as error:
        if encoder_class is not RegisteredEncoder:
            raise
        raise InputError(
            f"the class that is registered as {encoder['name']!r} has other weights than this model was saved with: "
            "register the class that it was trained with"
        ) from error
    return [networks[at : at + len(by_network)] for at in range(0, len(networks), len(by_network))]


def _smallest(weight: Tensor) -> Tensor:
    """In half precision, if that loses nothing."""
    if not weight.is_floating_point():
        return weight
    half = weight.half()
    return half if torch.equal(half.float(), weight) else weight
