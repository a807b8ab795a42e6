"""Networks that give every word a tag: ours, and Hugging Face token classifiers alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi.neural.network import Network, in_token_batches
from khichdi.neural.packed import Encoded, PackedBatch, fill_windows, sent_to
from khichdi.neural.saving import restore_networks, store_networks
from khichdi.runtime.devices import choose_device
from khichdi.settings import DeviceName
from khichdi.storage.restoring import Arrays, Stored, of_kind, restored
from khichdi.tagging.tagger import Sentences, WordTagger
from khichdi.tagging.unseen import by_script, unseen_scripts
from khichdi.text.scanner import Kind


class Window(NamedTuple):
    """Some whole words of one sentence, as an embedder reads them."""

    tokens: Encoded
    starts: list[int]  # each word's first token


class TokenNetwork(Network):
    window: int

    def forward(self, batch: PackedBatch) -> Tensor:
        """(tokens, logits)"""
        return self.head(self.encoder(self.dropout(self.embedder(batch)), batch), batch)

    def windows(self, sentences: Sentences) -> list[Window]:
        """Every word once, in order. An empty sentence has no window."""
        distinct = list(dict.fromkeys(chain.from_iterable(sentences)))
        parts = dict(zip(distinct, self.embedder.encode_words(distinct, self.window), strict=True))
        before, after = self.embedder.frame
        windows = []
        for sentence in sentences:
            words = [parts[word] for word in sentence]
            sizes = [len(word.bag_sizes) for word in words]
            for run in fill_windows(sizes, self.window):
                starts = list(accumulate(sizes[run][:-1], initial=len(before.bag_sizes)))
                windows.append(Window(Encoded.joined([before, *words[run], after]), starts))
        return windows

    def word_logits(self, windows: Sequence[Window]) -> Tensor:
        """(words, logits): those of each word's first token."""
        firsts = np.cumsum([0, *(len(window.tokens.bag_sizes) for window in windows[:-1])])
        starts = [window.starts for window in windows]
        places = firsts.repeat(list(map(len, starts))) + np.fromiter(chain.from_iterable(starts), np.int64)
        logits = self(self.pack([window.tokens for window in windows]))
        return logits.index_select(0, sent_to(self.device, places))


@dataclass(eq=False)
class NetworkTagger(WordTagger):
    network: TokenNetwork
    kinds: Collection[Kind] = (Kind.WORD,)
    scripts: list[str] | None = None  # those that it has learned, if that is known

    def __post_init__(self) -> None:
        self.tags = list(self.network.heads[0].spec.labels)
        self.text_rules = self.network.embedder.text_rules

    def to(self, device: DeviceName) -> Self:
        self.network.to(choose_device(device))
        return self

    def answers(self, sentences: Sentences, more_tags: Sequence[Any] = ()) -> tuple[list[Any], NDArray[np.float32]]:
        words = list(chain.from_iterable(sentences))
        places = {} if self.scripts is None else unseen_scripts(words, self.scripts, self.text_rules)
        return by_script(self._learned_probabilities(sentences), [*self.tags, *more_tags], places)

    @torch.inference_mode()
    def _learned_probabilities(self, sentences: Sentences) -> NDArray[np.float32]:
        network = self.network.eval()
        windows = network.windows(sentences)
        if not windows:
            return np.zeros((0, len(self.tags)), np.float32)
        results = []
        for group in in_token_batches([window.tokens for window in windows]):
            scores = network.head.scores(network.word_logits(windows[group]))
            results.append(scores.softmax(1).cpu())
        return torch.cat(results).numpy()

    def stored(self) -> Stored:
        description, arrays = store_networks([[self.network]])
        learned = {"token_kinds": sorted(kind.name for kind in self.kinds), "scripts": self.scripts}
        return {"kind": "tagger", **learned, **description}, arrays

    @classmethod
    def restore(
        cls, arrays: Arrays, *, kind: str, token_kinds: list[str], scripts: list[str] | None = None, **networks: Any
    ) -> Self:
        ((network,),) = restored(restore_networks, networks, arrays, TokenNetwork)
        return cls(network, [of_kind(Kind.__members__, name) for name in token_kinds], scripts)
