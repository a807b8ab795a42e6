"""Networks of one design as a description for JSON and arrays, and back."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from typing import Any, cast

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.models.adapter import AdaptedEncoder, AdapterSpec
from khichdi.models.bert import BertEncoder, BertSpec
from khichdi.models.characters import CharacterEmbedder
from khichdi.models.embedders import Embedder, WordEmbedder
from khichdi.models.encoders import EncoderSpec, build_encoder
from khichdi.models.heads import Head, TaskHeads
from khichdi.models.network import Network, SummaryNetwork
from khichdi.models.pieces import PieceEmbedder
from khichdi.models.tagged import TaggedEmbedder, Tagging
from khichdi.models.tagger import TokenNetwork, WordTagger
from khichdi.models.written_words import WrittenWordEmbedder
from khichdi.text.scanner import Kind

_EMBEDDERS: dict[str, type[Embedder]] = {
    each.KIND: each for each in (WordEmbedder, WrittenWordEmbedder, PieceEmbedder, CharacterEmbedder)
}
_TAGGER = "tagger/"
_Teams = Sequence[Sequence[Network[TaskHeads]]]


def round_as_stored(network: nn.Module) -> None:
    """Weights are stored in half precision. Rounding at once makes a loaded model score as this one does."""
    for weight in network.state_dict().values():
        weight.copy_(_halved(weight))


def store_teams(teams: _Teams) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Each team is one network for all tasks, or a network for each."""
    first = teams[0][0]
    embedder, arrays = _store_embedder(first.embedder)
    description = {
        "count": len(teams),
        "shared": len(teams[0]) == 1,
        "encoder": asdict(first.encoder.spec),
        "window": first.window,
        "heads": [head for network in teams[0] for head in network.head.descriptions()],
        "embedder": embedder,
    }
    weights = nn.ModuleList(network for team in teams for network in team).state_dict()
    return description, arrays | {name: _halved(weight).numpy() for name, weight in weights.items()}


def restore_teams(description: dict[str, Any], arrays: dict[str, NDArray], kind: Any = None) -> list[list[Any]]:
    """`kind` is the networks' class, unless they classify texts."""
    heads = description["heads"]
    with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random numbers
        encoder = _encoder_from(description["encoder"])
        dim = description["encoder"]["dim"]
        embedder = _restore_embedder(description["embedder"], arrays, dim, description["window"])
        kind = kind or (SummaryNetwork if isinstance(encoder, BertEncoder | AdaptedEncoder) else Network)
        groups = [heads] if description.get("shared", True) else [[head] for head in heads]
        parts = copies((embedder, encoder), description["count"] * len(groups))
        networks = [
            kind(
                embedder=embedder,
                encoder=encoder,
                head=TaskHeads(Head(dim=dim, **head) for head in group),
                window=description["window"],
            )
            for (embedder, encoder), group in zip(parts, groups * description["count"], strict=True)
        ]
    weights = {name: torch.from_numpy(array) for name, array in arrays.items() if name[0].isdecimal()}
    nn.ModuleList(networks).load_state_dict(weights)
    return [networks[at : at + len(groups)] for at in range(0, len(networks), len(groups))]


def store_tagger(tagger: WordTagger) -> tuple[dict[str, Any], dict[str, NDArray]]:
    description, arrays = store_teams([[tagger.network]])
    return {"kind": tagger.KIND, "token_kinds": sorted(kind.name for kind in tagger.kinds), **description}, arrays


def restore_tagger(description: dict[str, Any], arrays: dict[str, NDArray]) -> WordTagger:
    ((network,),) = restore_teams(description, arrays, TokenNetwork)
    return WordTagger(network, [Kind[name] for name in description["token_kinds"]])


def copies(parts: tuple[Embedder, Any], count: int) -> list[tuple[Embedder, Any]]:
    """An embedder and encoder, and copies up to this count. They share the pretrained table, which never changes."""
    fixed = {id(buffer): buffer for buffer in parts[0].buffers()}
    return [parts, *(deepcopy(parts, dict(fixed)) for _ in range(count - 1))]


def _store_embedder(embedder: Embedder) -> tuple[dict[str, Any], dict[str, NDArray]]:
    description, arrays = embedder.stored()
    if not isinstance(embedder, TaggedEmbedder):
        return {"kind": embedder.KIND, **description}, arrays
    tagging = embedder.tagging
    tagger, its_arrays = store_tagger(cast(WordTagger, tagging.tagger))
    added = {"mode": tagging.mode, "is_literal": tagging.is_literal, "dim": embedder.marks.embedding_dim}
    return (
        {"kind": embedder.inner.KIND, **description, "tagging": added | {"tagger": tagger}},
        arrays | {_TAGGER + name: array for name, array in its_arrays.items()},
    )


def _restore_embedder(description: dict[str, Any], arrays: dict[str, NDArray], dim: int, window: int) -> Embedder:
    own = dict(description)
    added = own.pop("tagging", None)
    embedder = _EMBEDDERS[own.pop("kind", WordEmbedder.KIND)].restore(own, arrays, dim)
    if not added:
        return embedder
    its_arrays = {name.removeprefix(_TAGGER): array for name, array in arrays.items() if name.startswith(_TAGGER)}
    tagging = Tagging(restore_tagger(added["tagger"], its_arrays), added["mode"], added["is_literal"])
    return TaggedEmbedder(embedder, tagging, window=window, dim=added["dim"])


def _encoder_from(spec: dict[str, Any]) -> Any:
    match spec["kind"]:
        case "bert":
            return BertEncoder(BertSpec(**spec))
        case "adapter":
            return AdaptedEncoder(AdapterSpec(**spec))
    return build_encoder(EncoderSpec(**spec))


def _halved(weight: Tensor) -> Tensor:
    return weight.half() if weight.is_floating_point() else weight
