"""What every tagger of words does, however it scores them. This does not import torch."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from itertools import chain, compress
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import in_batches, regroup
from khichdi.settings import DeviceName
from khichdi.storage.folder import write_folder
from khichdi.storage.restoring import Stored
from khichdi.tagging.languages import main_language
from khichdi.text.mojibake import Settled, repaired_all, written_span
from khichdi.text.scanner import scan
from khichdi.text.scans import Kind
from khichdi.text.tokens import kinds_of

Sentences = Sequence[Sequence[str]]


class Tags(Protocol):
    """What a classifier asks of a tagger. If it has `tags_as_text` too, its tags enter a text as those words."""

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


def fields_of(words: Sequence[TaggedWord]) -> dict[str, Any]:
    """A tagged text, as the commands and the server give it."""
    return {"language": main_language(word.tag for word in words), "words": [word.as_json() for word in words]}


def _as_written(words: list[TaggedWord], text: str) -> list[TaggedWord]:
    """The words of a repaired text index the one that the user gave."""
    if not isinstance(text, Settled):
        return words
    return [TaggedWord(*written_span(text, word.start, word.end), word.tag, word.confidence) for word in words]


class WordTagger(ABC):
    tags: list[Any]
    kinds: Collection[Kind]  # the kinds of token that it has learned to tag
    text_rules: int

    @abstractmethod
    def answers(self, sentences: Sentences, more_tags: Sequence[Any] = ()) -> tuple[list[Any], NDArray[np.float32]]:
        """Its tags, then `more_tags`, then any that an unseen script calls for; and (words of all sentences, those)."""

    @abstractmethod
    def stored(self) -> Stored: ...

    def to(self, device: DeviceName) -> Self:
        """Only a network has a use for a device."""
        return self

    def probabilities(self, sentences: Sentences) -> NDArray[np.float32]:
        """(words of all sentences, tags). They are even for a word whose answer is none of its tags."""
        tags, probabilities = self.answers(sentences)
        learned = probabilities[:, : len(self.tags)]
        if len(tags) > len(self.tags):
            learned[probabilities.argmax(1) >= len(self.tags)] = 1 / len(self.tags)
        return learned

    def tag_words(self, sentences: Sentences) -> list[list[Any]]:
        tags, probabilities = self.answers(sentences)
        return regroup(map(tags.__getitem__, probabilities.argmax(1).tolist()), map(len, sentences))

    def tag_tokens(self, sentences: Sentences) -> list[list[int | None]]:
        """A tag's number for each token of the text rules, or None for a kind or a tag that it has not learned."""
        distinct = list(set(chain.from_iterable(sentences)))
        known = set(compress(distinct, (kind in self.kinds for kind in kinds_of(distinct, self.text_rules))))
        words = [[token for token in tokens if token in known] for tokens in sentences]
        _, probabilities = self.answers(words)
        predicted = (number if number < len(self.tags) else None for number in probabilities.argmax(1).tolist())
        return [[next(predicted) if token in known else None for token in tokens] for tokens in sentences]

    def tag_texts(self, texts: Sequence[str]) -> list[list[TaggedWord]]:
        """Raw texts, cut by the text rules. A token of a kind that it has not learned is left out."""
        texts = repaired_all(texts)
        words, spans = self._cut(texts)
        all_tags, probabilities = self.answers(words)
        tags = (all_tags[number] for number in probabilities.argmax(1).tolist())
        starts, ends = spans.T.tolist()
        confidences = probabilities.max(1).tolist()
        tagged = map(TaggedWord, chain.from_iterable(words), starts, ends, tags, confidences)
        return list(map(_as_written, regroup(tagged, map(len, words)), texts))

    def main_languages(self, texts: Sequence[str]) -> list[Any]:
        languages: list[Any] = []
        for batch in in_batches(texts, len):
            words, _ = self._cut(repaired_all(batch))
            languages += map(main_language, self.tag_words(words))
        return languages

    def save(self, folder: Path) -> None:
        write_folder(folder, *self.stored())

    def _cut(self, texts: Sequence[str]) -> tuple[list[list[str]], NDArray[np.int32]]:
        """Each text's words as they were written, and (words of all texts, 2): their starts and ends."""
        found = scan(texts, self.text_rules)
        is_known = np.isin(found.kinds, list(self.kinds))
        counts = np.diff(np.concatenate([[0], is_known.cumsum()])[found.offsets])
        spans = found.spans[is_known]
        by_text = zip(texts, regroup(map(slice, *spans.T.tolist()), counts), strict=True)
        return [[text[span] for span in text_spans] for text, text_spans in by_text], spans
