"""A network is three parts: an embedder, an encoder, and a head for each task."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.neural.embedders import Embedder, WordEmbedder
from khichdi.neural.encoders import EncoderSpec, build_encoder
from khichdi.neural.heads import Head, HeadSpec, TaskHeads
from khichdi.neural.layers import Dropout
from khichdi.neural.packed import Encoded, PackedBatch
from khichdi.neural.pretrained.int8_error import SAMPLE_TEXTS
from khichdi.neural.pretrained.pieces import PieceEmbedder
from khichdi.neural.pretrained.quantised import gains_by_bytes, quantised_copy
from khichdi.runtime.precision import take_int8
from khichdi_kernels.threads import prepare_for_forks

_TOKENS_PER_PREDICTION = 2048
_NARROW_DIM = 64
_NARROW_TOKENS = 6144  # in so narrow a network, the cost of each call counts for more than the cache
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

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_quantised_encoder"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        prepare_for_forks()  # as it may have come from another process
        super().__setstate__(state)

    def train(self, mode: bool = True) -> Self:
        if mode:
            vars(self).pop("_quantised_encoder", None)  # its weights would go stale
        return super().train(mode)

    @property
    def quickest_encoder(self) -> Any:
        """The encoder, or its copy in int8 where that is on offer and quicker."""
        # Any other embedder's last bits depend on the batch, and rounding to bytes would magnify that.
        looks_pieces_up = isinstance(getattr(self.embedder, "inner", self.embedder), PieceEmbedder)
        gains = looks_pieces_up and self.device.type == "cpu" and gains_by_bytes(self.encoder)
        return self._quantised_encoder if gains and take_int8() else self.encoder

    @cached_property
    def _quantised_encoder(self) -> nn.Module:
        """It is no submodule, so it is never trained or stored."""
        (sample,) = self.embedder.read(SAMPLE_TEXTS[:1])
        batch = PackedBatch.of([self.embedder.framed(sample.opening(self.window or len(sample.bag_sizes)))])
        return quantised_copy(self.encoder, self.embedder(batch), batch)

    @property
    def heads(self) -> list[Head]:
        return self.head.as_list()

    @property
    def device(self) -> torch.device:
        return self.heads[0].output.weight.device

    def forward(self, batch: PackedBatch) -> Tensor:
        """(sequences, logits)"""
        windows = batch.in_windows(self.window) if self.window else batch
        return self.head(self.encoder(self.dropout(self.embedder(batch)), windows), batch)

    def pack(self, sequences: Sequence[Encoded]) -> PackedBatch:
        return PackedBatch.of(sequences, self.device)

    @torch.inference_mode()
    def logits(self, sequences: Sequence[Encoded]) -> Tensor:
        """(sequences, logits) on the CPU, with dropout off."""
        if self.training:  # to walk a large encoder takes a twentieth of the time that a short text does
            self.eval()
        is_narrow = isinstance(self.embedder, WordEmbedder) and self.encoder.spec.dim <= _NARROW_DIM
        groups = in_token_batches(sequences, _NARROW_TOKENS if is_narrow else _TOKENS_PER_PREDICTION)
        return torch.cat([self(self.pack(sequences[group])).cpu() for group in groups])


class SummaryNetwork(Network):
    """For a pretrained encoder, which sums a framed text up in one token.

    Training reads a text's first window. `logits` reads them all, and takes their mean by length.
    """

    window: int

    def forward(self, batch: PackedBatch) -> Tensor:
        return self.head(self.quickest_encoder.summaries(self.embedder(batch), batch), batch)

    def pack(self, sequences: Sequence[Encoded]) -> PackedBatch:
        framed = (self.embedder.framed(sequence.opening(self.window)) for sequence in sequences)
        return super().pack([text if len(text.bag_sizes) else _ANY_TOKEN for text in framed])

    @torch.inference_mode()
    def logits(self, sequences: Sequence[Encoded]) -> Tensor:
        if not sequences:
            return torch.zeros(0, sum(head.width for head in self.heads))
        windows_by_text = [sequence.windows(self.window) for sequence in sequences]
        all_logits = super().logits(list(chain.from_iterable(windows_by_text)))
        logits_by_text = all_logits.split(list(map(len, windows_by_text)))
        means = []
        for windows, logits in zip(windows_by_text, logits_by_text, strict=True):
            sizes = torch.tensor([len(window.bag_sizes) or 1 for window in windows])
            means.append((sizes / sizes.sum()) @ logits)
        return torch.stack(means)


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
    dim = encoder.dim if isinstance(encoder, EncoderSpec) else encoder.spec.dim
    task_heads = [TaskHeads(Head(spec, dim) for spec in specs) for specs in heads]
    if isinstance(encoder, EncoderSpec):
        encoder = build_encoder(encoder)
    network_class = network_class or (SummaryNetwork if hasattr(encoder, "summaries") else Network)
    shared = {id(buffer): buffer for buffer in embedder.buffers()}  # a pretrained table never changes
    networks: list[Network] = []
    for head in task_heads:
        if networks:
            embedder, encoder = deepcopy((embedder, encoder), memo=dict(shared))
        networks.append(network_class(embedder=embedder, encoder=encoder, head=head, dropout=dropout, window=window))
    return networks


def scores_of(networks: Sequence[Network], sequences: Sequence[Encoded]) -> NDArray[np.float32]:
    """(sequences, classes of all tasks), from one network for all tasks or one for each."""
    return np.concatenate([network.head.scores(network.logits(sequences)).numpy() for network in networks], axis=1)


def in_token_batches(sequences: Sequence[Encoded], tokens: int = _TOKENS_PER_PREDICTION) -> list[slice]:
    """Runs of sequences with about so many tokens, to predict on at once. At least one."""
    group: NDArray = np.cumsum([len(sequence.bag_sizes) + 1 for sequence in sequences]) // tokens
    cuts = np.flatnonzero(np.diff(group)) + 1
    return [slice(start, end) for start, end in pairwise([0, *cuts, len(sequences)])]
