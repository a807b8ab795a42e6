"""A network is three parts, which can be swapped or frozen by name."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import chain, pairwise
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.neural.embedders import Embedder, WordEmbedder
from khichdi.neural.encoders import EncoderSpec, build_encoder
from khichdi.neural.heads import Head, HeadSpec, TaskHeads
from khichdi.neural.layers import Dropout
from khichdi.neural.packed import Encoded, PackedBatch
from khichdi_kernels.threads import prepare_for_forks

Part = Literal["embedder", "encoder", "head"]
_TOKENS_PER_PREDICTION = 2048
_NARROW, _NARROW_TOKENS = 64, 6144  # in so narrow a network, the cost of each call counts for more than the cache
_ANY_TOKEN = Encoded.of_bags([[0]])  # for an empty text, where a tokenizer adds no frame


class Network(nn.Module):
    def __init__(
        self, *, embedder: Embedder, encoder: Any, head: TaskHeads, dropout: float = 0.0, window: int | None = None
    ) -> None:
        """`dropout` falls on the embedder's output.

        The encoder reads a longer text in windows of `window` tokens, and the head pools over them all.
        """
        super().__init__()
        prepare_for_forks()
        self.embedder = embedder
        self.dropout = Dropout(dropout)
        self.encoder = encoder  # with a `spec` that builds it again
        self.head = head
        self.window = window

    def __setstate__(self, state: dict[str, Any]) -> None:
        prepare_for_forks()  # as it may have come from another process
        super().__setstate__(state)

    @property
    def device(self) -> torch.device:
        return self.head.each()[0].output.weight.device

    def forward(self, batch: PackedBatch) -> Tensor:
        """(sequences, logits)"""
        windows = batch.in_windows(self.window) if self.window else batch
        return self.head(self.encoder(self.dropout(self.embedder(batch)), windows), batch)

    def pack(self, sequences: Sequence[Encoded]) -> PackedBatch:
        return PackedBatch.of(sequences, self.device)

    def freeze(self, *parts: Part) -> Self:
        """Training leaves these parts as they are. Gradients still pass through them."""
        for part in parts:
            self.get_submodule(part).requires_grad_(False)
        return self

    def swapped(self, part: Part, replacement: nn.Module) -> Self:
        """A copy with one part replaced and the others unfrozen. This network stays as it is."""
        copy = deepcopy(self, {id(self.get_submodule(part)): nn.Identity()}).requires_grad_(True)
        setattr(copy, part, replacement)
        return copy.to(self.device)

    @torch.inference_mode()
    def logits(self, sequences: Sequence[Encoded]) -> Tensor:
        """(sequences, logits) on the CPU, with dropout off."""
        self.eval()
        is_narrow = isinstance(self.embedder, WordEmbedder) and self.encoder.spec.dim <= _NARROW
        groups = in_token_batches(sequences, _NARROW_TOKENS if is_narrow else _TOKENS_PER_PREDICTION)
        return torch.cat([self(self.pack(sequences[group])).cpu() for group in groups])


class SummaryNetwork(Network):
    """For a pretrained encoder, which sums a framed text up in one token.

    Training reads a text's first window. `logits` reads them all, and takes their mean by length.
    """

    window: int

    def forward(self, batch: PackedBatch) -> Tensor:
        return self.head(self.encoder.summaries(self.embedder(batch), batch), batch)

    def pack(self, sequences: Sequence[Encoded]) -> PackedBatch:
        framed = (self.embedder.framed(sequence.opening(self.window)) for sequence in sequences)
        return super().pack([each if len(each.bag_sizes) else _ANY_TOKEN for each in framed])

    @torch.inference_mode()
    def logits(self, sequences: Sequence[Encoded]) -> Tensor:
        if not sequences:
            return torch.zeros(0, sum(head.width for head in self.head.each()))
        windows = [sequence.windows(self.window) for sequence in sequences]
        logits = super().logits(list(chain.from_iterable(windows))).split(list(map(len, windows)))
        sizes = (torch.tensor([len(window.bag_sizes) or 1 for window in own]) for own in windows)
        return torch.stack([(size / size.sum()) @ own for size, own in zip(sizes, logits, strict=True)])


def build_networks(
    embedder: Embedder,
    encoder: Any,
    heads: Sequence[Sequence[HeadSpec]],
    *,
    dropout: float = 0.0,
    window: int | None = None,
    network_class: type[Network] | None = None,
) -> list[Network]:
    """The one way to build networks: one for each list of heads. All but their heads start equal.

    `encoder` is a module, or the spec of a new one. The first network takes the modules, and the others get copies.
    """
    dim = getattr(encoder, "spec", encoder).dim
    task_heads = [TaskHeads(Head(spec, dim) for spec in specs) for specs in heads]
    encoder = build_encoder(encoder) if isinstance(encoder, EncoderSpec) else encoder
    parts: dict[str, Any] = {"embedder": embedder, "encoder": encoder}
    network_class = network_class or (SummaryNetwork if hasattr(encoder, "summaries") else Network)
    fixed = {id(buffer): buffer for buffer in embedder.buffers()}  # a pretrained table never changes, and is shared
    return [
        network_class(**deepcopy(parts, dict(fixed)) if at else parts, head=head, dropout=dropout, window=window)
        for at, head in enumerate(task_heads)
    ]


def scores_of(networks: Sequence[Network], sequences: Sequence[Encoded]) -> NDArray[np.float32]:
    """(sequences, classes of all tasks), from one network for all tasks or one for each."""
    return np.concatenate([network.head.scores(network.logits(sequences)).numpy() for network in networks], axis=1)


def in_token_batches(sequences: Sequence[Encoded], tokens: int = _TOKENS_PER_PREDICTION) -> list[slice]:
    """Runs of sequences with about so many tokens, to predict on at once. At least one."""
    group: NDArray = np.cumsum([len(sequence.bag_sizes) + 1 for sequence in sequences]) // tokens
    return [slice(*ends) for ends in pairwise([0, *np.flatnonzero(np.diff(group)) + 1, len(sequences)])]
