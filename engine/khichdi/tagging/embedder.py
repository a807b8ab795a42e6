"""An embedder that adds a tagger's tags to another embedder's tokens.

The last piece of every token's bag is a mark: 0 for none, then one for each tag on a word, then one
for each tag as a token of its own. Marks have their own table, so no text can spell one.
"""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, chain
from typing import Self, cast, get_args

import numpy as np
import torch
from torch import Tensor, nn

from khichdi.neural.embedders import Embedder
from khichdi.neural.packed import Encoded, PackedBatch, fill_windows, sent_to
from khichdi.settings import TagMode
from khichdi.storage.restoring import Arrays, Stored, check_known
from khichdi.tagging.kinds import restore_tagger
from khichdi.tagging.tagger import Sentences, Tags, WordTagger
from khichdi.text.tokens import sentences_of, written_forms

_GAIN = 10.0  # a few new vectors must learn at a rate that suits old ones
_NO_TOKENS = Encoded.of_bags([])


@dataclass(frozen=True)
class Tagging:
    tagger: Tags
    mode: TagMode

    def __deepcopy__(self, memo: dict) -> Self:
        return copy(self)


class TaggedEmbedder(Embedder):
    def __init__(self, inner: Embedder, tagging: Tagging, *, window: int, dim: int, spread: float = 1.0) -> None:
        """`dim` and `spread` are the size and standard deviation of the inner embedder's vectors."""
        super().__init__()
        self.inner = inner
        self.tagging = tagging
        self.text_rules = inner.text_rules
        self._window = window
        self._tags = len(tagging.tagger.tags)
        self.frame = _marked(inner.frame[0], 0), _marked(inner.frame[1], 0)
        self.marks = nn.Embedding(1 + 2 * self._tags, dim, padding_idx=0)
        with torch.no_grad():
            self.marks.weight[: 1 + self._tags] = 0
            self.marks.weight *= spread / _GAIN

    def read(self, texts: Sequence[str]) -> list[Encoded]:
        return self.encode(sentences_of(texts, self.text_rules), written_forms(texts, self.text_rules))

    def encode(self, sentences: Iterable[Sequence[str]], written: Sentences | None = None) -> list[Encoded]:
        """The tagger reads the `written` form of each word, where that is known: a capital may mark a name."""
        sentences = list(sentences)
        marks_words = self.tagging.mode == "embedding"
        tag_tokens: dict[int | None, Encoded] = {None: _NO_TOKENS, **dict(enumerate(self._tag_tokens()))}
        room = self._window - max(len(tokens.bag_sizes) for tokens in tag_tokens.values())
        distinct = list(dict.fromkeys(chain.from_iterable(sentences)))
        plain = dict(zip(distinct, self.inner.encode_words(distinct, room), strict=True))

        @cache
        def pair(word: str, tag: int | None) -> tuple[Encoded, Encoded]:
            mark = 1 + tag if marks_words and tag is not None else 0
            return _marked(plain[word], mark), tag_tokens[tag]

        predicted = self.tagging.tagger.tag_tokens(written or sentences)
        return [self._arranged(list(map(pair, words, tags))) for words, tags in zip(sentences, predicted, strict=True)]

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        return self.inner.knows(words)

    def forward(self, batch: PackedBatch) -> Tensor:
        """(tokens, dim)"""
        marks, words = self._split(batch.on_host)
        vectors = self.marks(sent_to(batch.device, marks)) * _GAIN
        places = sent_to(batch.device, torch.nonzero(marks <= self._tags)[:, 0])
        return vectors.index_add(0, places, self.inner(words.to(batch.device)).to(vectors.dtype))

    def prepare_for(self, sequences: Sequence[Encoded]) -> None:
        _, words = self._split(PackedBatch.of(sequences))
        self.inner.prepare_for([Encoded(words.pieces.numpy(), words.bag_offsets.diff().numpy())])

    def weights_for(self, batch: PackedBatch) -> list[Tensor]:
        _, words = self._split(batch.on_host)
        return [self.marks.weight, *self.inner.weights_for(words.to(batch.device))]

    def warnings(self, sentences: Iterable[Sequence[str]]) -> Iterator[str]:
        return self.inner.warnings(sentences)

    def stored(self) -> Stored:
        return self.inner.stored()

    def stored_tagging(self) -> Stored:
        tagger, arrays = cast(WordTagger, self.tagging.tagger).stored()
        return {"mode": self.tagging.mode, "dim": self.marks.embedding_dim, "tagger": tagger}, arrays

    @classmethod
    def restore_around(
        cls, inner: Embedder, arrays: Arrays, window: int, *, mode: TagMode, dim: int, tagger: dict
    ) -> Self:
        check_known("kind", [mode], get_args(TagMode))
        return cls(inner, Tagging(restore_tagger(tagger, arrays), mode), window=window, dim=dim)

    def _tag_tokens(self) -> list[Encoded]:
        """What each tag adds to a text."""
        if self.tagging.mode == "embedding":
            return [_NO_TOKENS] * self._tags
        tag_texts = getattr(self.tagging.tagger, "tags_as_text", None)
        if tag_texts:
            return [_marked(tokens, 0) for tokens in self.inner.encode_words(tag_texts, self._window // 2)]
        return [Encoded.of_bags([[1 + self._tags + tag]]) for tag in range(self._tags)]

    def _arranged(self, pairs: Sequence[tuple[Encoded, Encoded]]) -> Encoded:
        """Window by window, so that no cut parts a word from its tag."""
        sizes = [len(word.bag_sizes) + len(tag.bag_sizes) for word, tag in pairs]
        runs = list(fill_windows(sizes, self._window))
        parts = [_NO_TOKENS]
        for run in runs:
            if self.tagging.mode == "adjacent":
                words, tags = zip(*pairs[run], strict=True)
                parts += words + tags
            else:
                parts += chain.from_iterable(pairs[run])
        whole = Encoded.joined(parts)
        return whole._replace(cuts=tuple(accumulate(sum(sizes[run]) for run in runs[:-1])))

    def _split(self, batch: PackedBatch) -> tuple[Tensor, PackedBatch]:
        """Each token's mark; and the tokens that are not tags, without their marks, as one sequence."""
        ends = batch.bag_offsets[1:] - 1
        marks = batch.pieces[ends]
        is_no_mark = torch.ones_like(batch.pieces, dtype=torch.bool).index_fill(0, ends, False)
        pieces = batch.pieces[is_no_mark]
        sizes = batch.bag_offsets.diff()[marks <= self._tags] - 1
        bag_offsets = nn.functional.pad(sizes.cumsum(0), (1, 0))
        offsets = sizes.new_tensor([0, len(sizes)])
        return marks, replace(batch, pieces=pieces, bag_offsets=bag_offsets, offsets=offsets, longest=len(sizes))


def _marked(tokens: Encoded, mark: int) -> Encoded:
    return Encoded(np.insert(tokens.pieces, tokens.bag_sizes.cumsum(), mark), tokens.bag_sizes + 1)
