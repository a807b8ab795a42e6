"""The scorer that averages neural networks."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.model.scorer import Scorer
from khichdi.neural.concealing import conceal, spells_rare_words
from khichdi.neural.embedders import Embedder
from khichdi.neural.network import Network, scores_of
from khichdi.neural.saving import restore_networks, store_networks
from khichdi.runtime.devices import choose_device
from khichdi.settings import DeviceName
from khichdi.storage.restoring import Arrays, Stored, nested, restored, under
from khichdi.tagging.concealing import with_old_tagger_hashed
from khichdi.tagging.embedder import TaggedEmbedder


@dataclass(eq=False)
class NetworkScorer(Scorer):
    kind = "networks"
    needs_torch = True
    gives_logits = True

    groups: list[list[Network]]  # one for each fold: a network for all tasks, or one for each

    @property
    def embedder(self) -> Embedder:
        """All have the same vocabulary."""
        return self.groups[0][0].embedder

    @property
    def text_rules(self) -> int:
        return self.embedder.text_rules

    @property
    def tagger(self) -> Any:
        return self.embedder.tagging.tagger if isinstance(self.embedder, TaggedEmbedder) else None

    @property
    def words(self) -> list[str]:
        return getattr(getattr(self.embedder, "inner", self.embedder), "words", [])

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        sequences = self.embedder.read(texts)
        return np.mean([scores_of(group, sequences) for group in self.groups], axis=0)

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        return self.embedder.knows(words)

    def concealed(self) -> Self:
        copy = deepcopy(self)
        networks = list(chain.from_iterable(copy.groups))
        if spells_rare_words(networks):
            conceal(networks, storable=[])
        if copy.tagger:
            tagger = with_old_tagger_hashed(copy.tagger)
            for network in networks:
                assert isinstance(network.embedder, TaggedEmbedder)
                network.embedder.tagging = replace(network.embedder.tagging, tagger=tagger)
        return copy

    def to(self, device: DeviceName) -> None:
        for network in chain.from_iterable(self.groups):
            network.to(choose_device(device))

    def stored(self) -> Stored:
        description, arrays = store_networks(self.groups)
        if isinstance(self.embedder, TaggedEmbedder):
            description["tagging"], tagger_arrays = self.embedder.stored_tagging()
            arrays |= nested("tagger", tagger_arrays)
        return description, arrays

    @classmethod
    def restore(cls, arrays: Arrays, *, tagging: dict[str, Any] | None = None, **networks: Any) -> Self:
        def with_tags(inner: Embedder) -> Embedder:
            parts = inner, under("tagger", arrays), networks["window"]
            return restored(TaggedEmbedder.restore_around, tagging, *parts) if tagging else inner

        return cls(restored(restore_networks, networks, arrays, wrap=with_tags))
