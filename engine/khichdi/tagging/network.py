"""Networks that give every word a tag: ours, and Hugging Face token classifiers alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi.neural.network import Network, in_token_batches
from khichdi.neural.packed import Encoded, PackedBatch, fill_windows, sent_to
from khichdi.neural.pretrained.int8_error import reach_of_int8
from khichdi.neural.saving import restore_networks, store_networks
from khichdi.runtime.devices import choose_device
from khichdi.runtime.precision import in_float32, offering_int8
from khichdi.settings import DeviceName
from khichdi.storage.restoring import Arrays, Stored, of_kind, restored
from khichdi.tagging.tagger import Sentences, WordTagger
from khichdi.tagging.unseen import by_script, unseen_scripts
from khichdi.text.scans import Kind


class Window(NamedTuple):
    """Some whole words of one sentence, as an embedder reads them."""

    tokens: Encoded
    starts: list[int]  # each word's first token


class TokenNetwork(Network):
    window: int

    def forward(self, batch: PackedBatch) -> Tensor:
        """(tokens, logits)"""
        return self.head(self.quickest_encoder(self.dropout(self.embedder(batch)), batch), batch)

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
        windows = self.network.eval().windows(sentences)
        if not windows:
            return np.zeros((0, len(self.tags)), np.float32)
        with offering_int8() as offer:
            scores = self._scores(windows)
        if offer.was_taken:
            self._score_close_calls_again(scores, windows)
        return scores.softmax(1).numpy()

    def _scores(self, windows: Sequence[Window]) -> Tensor:
        """(words, tags), on the CPU."""
        network = self.network
        groups = in_token_batches([window.tokens for window in windows])
        return torch.cat([network.head.scores(network.word_logits(windows[group])).cpu() for group in groups])

    def _score_close_calls_again(self, scores: Tensor, windows: Sequence[Window]) -> None:
        """In place and in float32, for each window with a word whose tag int8 might have changed."""
        best = scores.topk(min(2, len(self.tags))).values
        is_close = (best[:, 0] - best[:, -1] < self._reach_of_int8).numpy()
        owners = np.arange(len(windows)).repeat([len(window.starts) for window in windows])
        close_windows = np.unique(owners[is_close])
        if len(close_windows):
            words = torch.from_numpy(np.isin(owners, close_windows))
            with in_float32():
                scores[words] = self._scores([windows[at] for at in close_windows])

    @cached_property
    def _reach_of_int8(self) -> float:
        def logits_of(texts: Sequence[str]) -> list[NDArray]:
            return [self._scores(self.network.windows([text.split() for text in texts])).numpy()]

        return reach_of_int8(logits_of)[0]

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
