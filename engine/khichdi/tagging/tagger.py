"""Networks that give every word a tag: ours, and Hugging Face token classifiers alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, compress
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi.data.batches import regroup
from khichdi.neural.network import Network, in_token_batches
from khichdi.neural.packed import Encoded, PackedBatch, fill_windows, sent_to
from khichdi.neural.saving import restore_networks, store_networks
from khichdi.storage.folder import write_folder
from khichdi.storage.restoring import Arrays, Stored, check_known, of_kind, restored
from khichdi.tagging.unseen import by_script, unseen_scripts
from khichdi.text.scanner import Kind, scan
from khichdi.text.tokens import kinds_of

Sentences = Sequence[Sequence[str]]


class Tags(Protocol):
    """What a classifier asks of a tagger. If it has `spellings` too, its tags enter a text as those words."""

    tags: list[Any]

    def tag_tokens(self, sentences: Sentences) -> list[list[int | None]]: ...


class TaggedWord(NamedTuple):
    word: str  # as it was written: text[start:end]
    start: int
    end: int
    tag: Any
    confidence: float

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"confidence": round(self.confidence, 4)}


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
        return self(self.pack([window.tokens for window in windows])).index_select(0, sent_to(self.device, places))


@dataclass(eq=False)
class WordTagger:
    network: TokenNetwork
    kinds: Collection[Kind] = (Kind.WORD,)  # the kinds of token that it has learned to tag
    scripts: list[str] | None = None  # those that it has learned, if that is known

    def __post_init__(self) -> None:
        self.tags: list[Any] = list(self.network.head.each()[0].spec.labels)

    def to(self, device: str) -> "WordTagger":
        self.network.to(device)
        return self

    def probabilities(self, sentences: Sentences) -> NDArray[np.float32]:
        """(words of all sentences, tags). They are even for a word whose answer is none of its tags."""
        tags, probabilities = self.answers(sentences)
        own = probabilities[:, : len(self.tags)]
        if len(tags) > len(self.tags):
            own[probabilities.argmax(1) >= len(self.tags)] = 1 / len(self.tags)
        return own

    def answers(self, sentences: Sentences, more_tags: Sequence[Any] = ()) -> tuple[list[Any], NDArray[np.float32]]:
        """Its tags, then `more_tags`, then any that an unseen script calls for; and (words of all sentences, those)."""
        words, rules = list(chain.from_iterable(sentences)), self.network.embedder.text_rules
        places = {} if self.scripts is None else unseen_scripts(words, self.scripts, rules)
        return by_script(self._learned_probabilities(sentences), [*self.tags, *more_tags], places)

    @torch.inference_mode()
    def _learned_probabilities(self, sentences: Sentences) -> NDArray[np.float32]:
        network, results = self.network.eval(), [torch.zeros(0, len(self.tags))]
        windows = network.windows(sentences)
        for group in in_token_batches([window.tokens for window in windows]) if windows else []:
            results.append(network.head.scores(network.word_logits(windows[group])).softmax(1).cpu())
        return torch.cat(results).numpy()

    def tag_tokens(self, sentences: Sentences) -> list[list[int | None]]:
        """A tag's number for each token of the text rules, or None for a kind or a tag that it has not learned."""
        distinct = list(set(chain.from_iterable(sentences)))
        known = set(
            compress(distinct, (kind in self.kinds for kind in kinds_of(distinct, self.network.embedder.text_rules)))
        )
        words = [[token for token in tokens if token in known] for tokens in sentences]
        predicted = (at if at < len(self.tags) else None for at in self.answers(words)[1].argmax(1).tolist())
        return [[next(predicted) if token in known else None for token in tokens] for tokens in sentences]

    def tag_texts(self, texts: Sequence[str]) -> list[list[TaggedWord]]:
        """Raw texts, cut by the text rules. A token of a kind that it has not learned is left out."""
        found = scan(texts, self.network.embedder.text_rules)
        is_known = np.isin(found.kinds, list(self.kinds))
        counts = np.diff(np.concatenate([[0], is_known.cumsum()])[found.offsets])
        spans = regroup(found.spans[is_known].tolist(), counts)
        words = [[text[start:end] for start, end in own] for text, own in zip(texts, spans, strict=True)]
        every, probabilities = self.answers(words)
        tags = (every[at] for at in probabilities.argmax(1).tolist())
        columns = chain.from_iterable(words), *found.spans[is_known].T.tolist(), tags, probabilities.max(1).tolist()
        return regroup(map(TaggedWord, *columns), counts)

    def save(self, folder: Path) -> None:
        write_folder(folder, *self.stored())

    def stored(self) -> Stored:
        description, arrays = store_networks([[self.network]])
        learned = {"token_kinds": sorted(kind.name for kind in self.kinds), "scripts": self.scripts}
        return {"kind": "tagger", **learned, **description}, arrays

    @classmethod
    def restore(
        cls, arrays: Arrays, *, kind: str, token_kinds: list[str], scripts: list[str] | None = None, **networks: Any
    ) -> Self:
        check_known("kind", [kind], ["tagger"])
        ((network,),) = restored(restore_networks, networks, arrays, TokenNetwork)
        return cls(network, [of_kind(Kind.__members__, name) for name in token_kinds], scripts)
